package io.nm4j.benchmarks.worker;

/** The 99.9th percentile of blocking round trips that a {@link RequestPacer} paces. */
record SteadyLoad(boolean leads, RoundTripEndpoint endpoint, int perSecond)
    implements BenchmarkPeer {

  @Override
  public double runRound(int size, int count) {
    var pacer = new RequestPacer(perSecond);
    for (int i = 0; i < count; i++) {
      endpoint.roundTrip(size);
      if (leads) {
        pacer.onResponse();
      }
    }
    return pacer.p999();
  }
}
