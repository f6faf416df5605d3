package io.nm4j.benchmarks.side;

import java.time.Duration;

/** One round trip, after a busy spell and then a silence in which the other end waits for it. */
record AfterIdle(boolean leads, Rally rally, Duration silence) implements Player {
  @Override
  public String address() {
    return rally.address();
  }

  @Override
  public void connect(String address) {
    rally.connect(address);
  }

  @Override
  public void leadIn(int size, int count) {
    for (int i = 0; i < count; i++) {
      rally.roundTrip(size);
    }
  }

  @Override
  public double play(int size, int count) throws InterruptedException {
    if (leads) {
      Thread.sleep(silence);
    }
    long start = System.nanoTime();
    rally.roundTrip(size);
    return (double) (System.nanoTime() - start);
  }
}
