package io.nm4j.ranks;

import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Which of a sequence of calls have started. They may start in any order, and only those that were
 * passed over take memory. Owned by the engine.
 */
final class Turns {
  private long next;
  private @Nullable LongHashSet passedOver;

  void start(long turn) {
    if (turn == next) {
      next++;
      return;
    }
    if (passedOver == null) {
      passedOver = new LongHashSet();
    }
    passedOver.remove(turn);
    for (; next <= turn; next++) {
      if (next != turn) {
        passedOver.add(next);
      }
    }
  }

  boolean hasStarted(long turn) {
    return turn < next && (passedOver == null || !passedOver.contains(turn));
  }
}
