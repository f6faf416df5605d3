package io.nm4j.softhca.wire;

/** Packet sequence numbers, which have 24 bits and wrap. */
public final class Psn {
  public static final int MASK = 0xffffff;

  private Psn() {}

  public static int of(long count) {
    return (int) count & MASK;
  }

  /** How far {@code psn} is ahead of {@code base}; negative if it is up to 2^23 behind. */
  public static int distance(int base, int psn) {
    return (psn - base) << 8 >> 8;
  }
}
