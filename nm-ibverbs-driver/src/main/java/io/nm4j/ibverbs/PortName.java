package io.nm4j.ibverbs;

/** A port of a device, counted from 1. */
record PortName(String device, int number) {
  @Override
  public String toString() {
    return device + ":" + number;
  }
}
