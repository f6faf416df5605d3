package io.nm4j.benchmarks.worker;

/** Single round trips, for players that choose when each one starts. */
interface RoundTripEndpoint extends Endpoint {

  /** The leader sends and waits for the answer. The other end waits, and answers. */
  void roundTrip(int size);
}
