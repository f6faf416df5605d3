package io.nm4j.cli.bench;

import org.HdrHistogram.Histogram;

/** Records the time from each lap to the next, when it is on. One thread at a time. */
final class Stopwatch {
  private static final long LONGEST = 60_000_000_000L;

  final Histogram laps = new Histogram(LONGEST, 3);
  private boolean on;
  private long last;

  /** The first lap after this only starts the clock. */
  void turn(boolean on) {
    this.on = on;
    last = 0;
  }

  void lap() {
    if (on) {
      long now = System.nanoTime();
      if (last != 0) {
        laps.recordValue(Math.min(now - last, LONGEST));
      }
      last = now;
    }
  }
}
