package io.nm4j.core.rail;

import io.nm4j.core.budget.NodeBudget;
import io.nm4j.core.progress.EventLoop;
import java.time.Duration;

/**
 * What the rails of one node's gates have in common.
 *
 * @param limit the most rails that a gate may use
 */
public record RailContext(EventLoop loop, NodeBudget budget, Duration peerTimeout, int limit) {
  /** How many times in {@code peer.timeout} the rails of a busy gate are checked. */
  public static final int TICKS_PER_TIMEOUT = 40;

  public long tickNanos() {
    return peerTimeout.toNanos() / TICKS_PER_TIMEOUT;
  }
}
