package io.nm4j.benchmarks.race;

import java.io.IOException;
import java.time.Duration;

/**
 * One contender at one size, which fits the count of each round to its speed. One thread at a time.
 */
final class Lane {
  private static final int FIRST_BYTES = 4 << 20;
  private static final int MOST_FIRST_COUNT = 2048;
  private static final int BRIEF_COUNT = 8;
  private static final int MAX_COUNT = 1 << 26;

  private final Contender contender;
  private final int size;
  private final int fixedCount;

  /** The pace to plan by, or 0 before the first round. */
  private double nanosEach;

  Lane(Contender contender, int size, int fixedCount) {
    this.contender = contender;
    this.size = size;
    this.fixedCount = fixedCount;
  }

  Contender contender() {
    return contender;
  }

  int size() {
    return size;
  }

  /** Plays for up to about this long, and returns the contender's nanoseconds. */
  double play(Duration time) throws IOException, InterruptedException {
    double nanos = contender.play(size, fixedCount > 0 ? fixedCount : count(time));
    // One stall must not shrink the next round to nothing.
    nanosEach = nanosEach == 0 ? nanos : Math.min(nanos, 2 * nanosEach);
    return nanos;
  }

  double playBriefly() throws IOException, InterruptedException {
    return contender.play(size, BRIEF_COUNT);
  }

  private int count(Duration time) {
    long count =
        nanosEach == 0
            ? Math.min(FIRST_BYTES / size, MOST_FIRST_COUNT)
            : (long) (time.toNanos() / nanosEach);
    return Integer.highestOneBit(Math.clamp(count, 2, MAX_COUNT));
  }
}
