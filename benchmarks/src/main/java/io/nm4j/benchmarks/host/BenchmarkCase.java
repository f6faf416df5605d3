package io.nm4j.benchmarks.host;

import java.io.IOException;
import java.time.Duration;

/** One implementation at one size. It scales each round to a duration. One thread at a time. */
final class BenchmarkCase {
  private static final int FIRST_BYTES = 4 << 20;
  private static final int MAX_FIRST_COUNT = 2048;
  private static final int SMOKE_COUNT = 8;
  private static final int MAX_COUNT = 1 << 26;

  final Implementation implementation;
  final int size;
  private final int fixedCount;

  /** The expected nanoseconds for one operation, or 0 before the first round. */
  private double nanosEach;

  BenchmarkCase(Implementation implementation, int size, int fixedCount) {
    this.implementation = implementation;
    this.size = size;
    this.fixedCount = fixedCount;
  }

  /** Runs a round of up to about this duration, and returns the nanoseconds for one operation. */
  double runRound(Duration time) throws IOException, InterruptedException {
    double nanos = implementation.runRound(size, fixedCount > 0 ? fixedCount : count(time));
    // One stall must not shrink the next round to nothing.
    nanosEach = nanosEach == 0 ? nanos : Math.min(nanos, 2 * nanosEach);
    return nanos;
  }

  double runSmokeRound() throws IOException, InterruptedException {
    return implementation.runRound(size, SMOKE_COUNT);
  }

  private int count(Duration time) {
    long count =
        nanosEach == 0
            ? Math.min(FIRST_BYTES / size, MAX_FIRST_COUNT)
            : (long) (time.toNanos() / nanosEach);
    return Integer.highestOneBit(Math.clamp(count, 2, MAX_COUNT));
  }
}
