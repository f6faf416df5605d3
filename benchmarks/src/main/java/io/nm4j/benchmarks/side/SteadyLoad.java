package io.nm4j.benchmarks.side;

import org.HdrHistogram.Histogram;

/**
 * The 99.9th percentile of round trips that are due at a fixed rate. Each is timed from when it was
 * due and not from when it left, so a stall counts against every request that it delays.
 */
record SteadyLoad(boolean leads, Rally rally, int perSecond) implements Player {
  @Override
  public String address() {
    return rally.address();
  }

  @Override
  public void connect(String address) {
    rally.connect(address);
  }

  @Override
  public double play(int size, int count) {
    var trips = new Histogram(60_000_000_000L, 3);
    long interval = 1_000_000_000 / perSecond;
    // The schedule starts once both ends are here.
    rally.roundTrip(size);
    long due = System.nanoTime();
    for (int i = 0; i < count; i++) {
      due += interval;
      while (leads && System.nanoTime() - due < 0) {
        Thread.onSpinWait();
      }
      rally.roundTrip(size);
      if (leads) {
        trips.recordValue(Math.min(System.nanoTime() - due, trips.getHighestTrackableValue()));
      }
    }
    return (double) trips.getValueAtPercentile(99.9);
  }
}
