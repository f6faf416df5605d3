package io.nm4j.benchmarks.worker;

import org.HdrHistogram.Histogram;

/**
 * Requests that are due at a fixed rate. Each is timed from when it was due and not from when it
 * left, so a stall counts against every request that it delays. One thread at a time.
 */
final class RequestPacer {
  private static final long LONGEST = 60_000_000_000L;

  private final Histogram trips = new Histogram(LONGEST, 3);
  private final long interval;
  private boolean started;
  private long due;

  RequestPacer(int perSecond) {
    interval = 1_000_000_000 / perSecond;
  }

  /** Notes an answer, and spins until the next request is due. The first only starts the clock. */
  void onResponse() {
    long now = System.nanoTime();
    if (started) {
      trips.recordValue(Math.min(now - due, LONGEST));
    }
    due = (started ? due : now) + interval;
    started = true;
    while (System.nanoTime() - due < 0) {
      Thread.onSpinWait();
    }
  }

  /** The 99.9th percentile in nanoseconds. */
  double p999() {
    return (double) trips.getValueAtPercentile(99.9);
  }
}
