package io.nm4j.cli.bench;

/** What both sides do in one round. */
interface Workload extends AutoCloseable {
  /** Exchanges a number of messages, or of round trips. The leader waits until all have arrived. */
  void run(int count);

  @Override
  default void close() {}
}
