package io.nm4j.benchmarks.worker;

import java.time.Duration;

/** One round trip, after a busy spell and then a silence in which the other end waits for it. */
record AfterIdle(boolean leads, RoundTripEndpoint endpoint, Duration silence)
    implements BenchmarkPeer {

  @Override
  public void warmUp(int size, int count) {
    for (int i = 0; i < count; i++) {
      endpoint.roundTrip(size);
    }
  }

  @Override
  public double runRound(int size, int count) throws InterruptedException {
    if (leads) {
      Thread.sleep(silence);
    }
    long start = System.nanoTime();
    endpoint.roundTrip(size);
    return (double) (System.nanoTime() - start);
  }
}
