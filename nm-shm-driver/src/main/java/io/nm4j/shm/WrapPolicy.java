package io.nm4j.shm;

import java.lang.invoke.VarHandle;
import java.util.function.LongSupplier;

/**
 * Decides whether the writer of a large ring wraps early or uses the whole ring. Owned by the
 * engine.
 *
 * <p>To reuse a cache line, the writer must take it from the reader's cache. After {@link
 * Ring#EARLY_WRAP_BYTES} bytes a line has left the reader's private cache, so reuse is fast if the
 * two cores share a last-level cache. If they do not, it is several times slower than a read from
 * memory, and a fast stream does better with the whole ring, which exceeds that cache too. Threads
 * migrate between cores, so the writer measures on every pass.
 */
final class WrapPolicy {
  /** A stream with slower passes gains nothing from the whole ring, so it leaves it untouched. */
  private static final long FAST_PASS_NANOS = 4_000_000;

  private static final int SAMPLED_LINES = 64;
  private static final long SLOW_LINE_NANOS = 12;

  private final LongSupplier clock;
  private long began;

  WrapPolicy(LongSupplier clock) {
    this.clock = clock;
    began = -FAST_PASS_NANOS;
  }

  void begin() {
    began = clock.getAsLong();
  }

  /** {@code records} is the start of the ring, which the reader must have consumed. */
  boolean shouldUseWholeRing(long records) {
    // Sample twice, because an interrupt can make one sample slow.
    return clock.getAsLong() - began < FAST_PASS_NANOS
        && isSlowToReuse(records)
        && isSlowToReuse(records + 2L * SAMPLED_LINES * Ring.LINE);
  }

  private boolean isSlowToReuse(long lines) {
    VarHandle.fullFence();
    long before = clock.getAsLong();
    for (long line = 0; line < SAMPLED_LINES; line++) {
      Ring.store(lines + line * Ring.LINE, Ring.EMPTY);
    }
    VarHandle.fullFence();
    return clock.getAsLong() - before > SAMPLED_LINES * SLOW_LINE_NANOS;
  }
}
