package io.nm4j.benchmarks.guest;

import io.nm4j.benchmarks.model.Unit;

/** What is measured in the guest. */
enum GuestRow {
  LATENCY("ibverbs-latency", 8, Unit.NANOSECONDS),
  RATE("ibverbs-rate", 64, Unit.MILLIONS_PER_SECOND),
  BANDWIDTH("ibverbs-bandwidth", 1 << 20, Unit.GIGABYTES_PER_SECOND);

  final String label;
  final int size;
  final Unit unit;

  GuestRow(String label, int size, Unit unit) {
    this.label = label;
    this.size = size;
    this.unit = unit;
  }

  /** The figure in this row's unit, from the time that one message takes. */
  double figure(double nanosEach) {
    return switch (this) {
      case LATENCY -> nanosEach;
      case RATE -> 1e3 / nanosEach;
      case BANDWIDTH -> size / nanosEach;
    };
  }
}
