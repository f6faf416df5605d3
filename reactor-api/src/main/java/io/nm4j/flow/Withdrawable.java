package io.nm4j.flow;

import org.reactivestreams.Subscription;

/** A subscription that can say whether a cancel came in time. Safe for any thread. */
public interface Withdrawable extends Subscription {
  /**
   * Cancels.
   *
   * @return false if it was too late, and the last signal is given or on its way
   */
  boolean withdraw();

  /**
   * Lets the engine see the operation before a short timeout ends it, if it could succeed at once.
   *
   * @param waitedNanos how long the caller has waited already
   */
  default void awaitFirstAttempt(long waitedNanos) {}

  @Override
  default void cancel() {
    withdraw();
  }
}
