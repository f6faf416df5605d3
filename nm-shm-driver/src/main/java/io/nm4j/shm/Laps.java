package io.nm4j.shm;

import java.lang.invoke.VarHandle;
import java.util.function.LongSupplier;

/**
 * Decides whether the writer of an elastic ring turns back after a short lap. Owned by the engine.
 *
 * <p>To reuse a line, the writer must take it from the reader's cache. A short lap outlasts a
 * core's own cache, so where the two cores share the next one this is quick. Where they do not, it
 * is several times slower than a line from memory, and a fast stream does better to go round the
 * whole ring, which outlasts that cache too. Threads move, so the writer asks in every lap.
 */
final class Laps {
  /** A slower stream gains nothing from the rest of the ring, whose pages then cost no memory. */
  private static final long FAST_LAP_NANOS = 4_000_000;

  private static final int PROBED_LINES = 64;
  private static final long FAR_LINE_NANOS = 12;

  private final LongSupplier clock;
  private long began;

  Laps(LongSupplier clock) {
    this.clock = clock;
    began = -FAST_LAP_NANOS;
  }

  void begin() {
    began = clock.getAsLong();
  }

  /** Takes the address of the ring's first records, which the reader must be done with. */
  boolean shouldGoOn(long records) {
    // A lone slow probe may have met an interrupt.
    return clock.getAsLong() - began < FAST_LAP_NANOS
        && isFar(records)
        && isFar(records + 2L * PROBED_LINES * Ring.LINE);
  }

  private boolean isFar(long lines) {
    VarHandle.fullFence();
    long before = clock.getAsLong();
    for (long line = 0; line < PROBED_LINES; line++) {
      Ring.store(lines + line * Ring.LINE, Ring.EMPTY);
    }
    VarHandle.fullFence();
    return clock.getAsLong() - before > PROBED_LINES * FAR_LINE_NANOS;
  }
}
