package io.nm4j.benchmarks.model;

/** How a row converts the nanoseconds for one operation into the figure that it reports. */
public enum Quantity {
  /** Half a round trip. */
  ONE_WAY(Unit.NANOSECONDS),
  /** A whole round trip or call. */
  TIME(Unit.NANOSECONDS),
  /** The same, in milliseconds. */
  LONG_TIME(Unit.MILLISECONDS),
  /** Not a time: the workload has counted bytes. */
  BYTES(Unit.BYTES),
  RATE(Unit.MILLIONS_PER_SECOND),
  BANDWIDTH(Unit.GIGABYTES_PER_SECOND);

  private final Unit unit;

  Quantity(Unit unit) {
    this.unit = unit;
  }

  public Unit unit() {
    return unit;
  }

  public double of(double nanos, int size) {
    return switch (this) {
      case ONE_WAY -> nanos / 2;
      case TIME, BYTES -> nanos;
      case LONG_TIME -> nanos / 1e6;
      case RATE -> 1000 / nanos;
      case BANDWIDTH -> size / nanos;
    };
  }
}
