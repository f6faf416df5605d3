package io.nm4j.benchmarks.worker;

/** One end of a benchmark. Both ends get the same calls, and neither spins between them. */
interface BenchmarkPeer {

  /** Wakes both ends and fills their caches, just before a round of this size and count. */
  default void warmUp(int size, int count) throws InterruptedException {
    var _ = runRound(size, Math.max(2, count / 16));
  }

  /** Runs a round. The leader returns the nanoseconds for one round trip or streamed message. */
  double runRound(int size, int count) throws InterruptedException;

  /** Checks that payloads arrive whole, where nm4j carries them. */
  default void check(int size) {}
}
