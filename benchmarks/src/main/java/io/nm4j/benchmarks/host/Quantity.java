package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Unit;

/** What a row makes of the time that a contender reports. */
enum Quantity {
  /** Half a round trip. */
  ONE_WAY(Unit.NANOSECONDS),
  /** A whole round trip or call. */
  TIME(Unit.NANOSECONDS),
  RATE(Unit.MILLIONS_PER_SECOND),
  BANDWIDTH(Unit.GIGABYTES_PER_SECOND);

  private final Unit unit;

  Quantity(Unit unit) {
    this.unit = unit;
  }

  Unit unit() {
    return unit;
  }

  double of(double nanos, int size) {
    return switch (this) {
      case ONE_WAY -> nanos / 2;
      case TIME -> nanos;
      case RATE -> 1000 / nanos;
      case BANDWIDTH -> size / nanos;
    };
  }
}
