package io.nm4j.benchmarks.worker;

/** The tail of round trips that a thread of the caller's makes by a {@link RequestPacer}. */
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
