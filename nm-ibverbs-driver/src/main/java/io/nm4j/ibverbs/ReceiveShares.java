package io.nm4j.ibverbs;

import io.nm4j.srq.ReceivePool;
import io.nm4j.verbs.QueuePair;

/**
 * Divides a context's receive buffers among the peers that have been sending in this period or the
 * last. An idle peer keeps its last window, so the sum may pass the pool; if all then send while
 * the engine is held up, the device's RNR timer takes over. Owned by the engine.
 */
final class ReceiveShares {
  /** 2 MiB, which a 400 Gb/s link carries in 40 µs. */
  private static final int MAX_WINDOW = 128;

  private final ReceivePool pool;
  private int period = 1;
  private int senders;
  private int sendersBefore;

  ReceiveShares(ReceivePool pool) {
    this.pool = pool;
  }

  /** Counts a peer unless it was counted in this period, and returns the period. */
  int countSender(int lastCounted) {
    senders += lastCounted == period ? 0 : 1;
    return period;
  }

  /** One buffer of a share is for the peer's own grants. */
  int window(QueuePair queuePair) {
    return Math.clamp(pool.share(queuePair, Math.max(senders, sendersBefore)) - 1, 1, MAX_WINDOW);
  }

  void nextPeriod() {
    period++;
    sendersBefore = senders;
    senders = 0;
  }
}
