package io.nm4j.benchmarks.worker;

/** An endpoint that makes single round trips, for benchmarks that choose when each starts. */
interface RoundTripEndpoint extends Endpoint {

  /** The leader sends and waits for the answer. The other end waits, and answers. */
  void roundTrip(int size);
}
