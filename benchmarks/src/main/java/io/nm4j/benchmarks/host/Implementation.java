package io.nm4j.benchmarks.host;

import java.io.IOException;

/**
 * One implementation under test, which the report calls a contender: processes that run rounds on
 * request and are idle between them. One thread at a time. After an {@link IOException} it is not
 * run again, and the message goes into the report.
 */
interface Implementation {
  String name();

  void start(Host host) throws IOException, InterruptedException;

  /**
   * The nanoseconds for one round trip, reduction or streamed message.
   *
   * @param count how many of them the round has: at least 2
   */
  double runRound(int size, int count) throws IOException, InterruptedException;

  /** Whether more rounds would still make it faster. */
  default boolean isWarmingUp() {
    return false;
  }

  /** Checks the payloads, after the last round. */
  default void check(int size) throws IOException, InterruptedException {}
}
