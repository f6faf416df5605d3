package io.nm4j.ranks;

import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Which of a sequence of calls have started. They may start in any order, and only those that were
 * skipped take memory. Owned by the engine.
 */
final class StartedCalls {
  private long next;
  private @Nullable LongHashSet skipped;

  void start(long index) {
    if (index == next) {
      next++;
      return;
    }
    if (skipped == null) {
      skipped = new LongHashSet();
    }
    skipped.remove(index);
    for (; next <= index; next++) {
      if (next != index) {
        skipped.add(next);
      }
    }
  }

  boolean hasStarted(long index) {
    return index < next && (skipped == null || !skipped.contains(index));
  }
}
