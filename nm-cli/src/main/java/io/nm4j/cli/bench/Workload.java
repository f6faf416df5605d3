package io.nm4j.cli.bench;

/** What both ranks do in one round. */
interface Workload {
  /** Exchanges a number of messages, or of round trips. Returns on rank 0 once all have arrived. */
  void run(int count);
}
