package io.nm4j.cli.bench;

import org.HdrHistogram.Histogram;

/** Records the time between calls of {@link #mark}, while enabled. One thread at a time. */
final class RoundTripTimer {
  private static final long LONGEST = 60_000_000_000L;

  final Histogram roundTrips = new Histogram(LONGEST, 3);
  private boolean on;
  private long last;

  /** The first mark after this only starts the clock. */
  void setEnabled(boolean on) {
    this.on = on;
    last = 0;
  }

  void mark() {
    if (on) {
      long now = System.nanoTime();
      if (last != 0) {
        roundTrips.recordValue(Math.min(now - last, LONGEST));
      }
      last = now;
    }
  }
}
