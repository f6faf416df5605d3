package io.nm4j.benchmarks.worker;

import java.time.Duration;

/** Times one round trip that follows a burst of traffic and then an idle period. */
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
