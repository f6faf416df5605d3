package io.nm4j.core.watchdog;

import io.nm4j.core.progress.EventLoop;
import java.util.function.LongSupplier;

/**
 * Tells from samples of an engine's loop how long one thread has stayed in one cycle. Safe for any
 * thread, and it takes no lock that the engine holds.
 */
final class BlockDetector {
  private static final int SAMPLES_PER_THRESHOLD = 4;

  private final LongSupplier cycles;
  private final LongSupplier owner;
  private final long threshold;
  private long lastSample;
  private long lastCycle;
  private long lastOwner = EventLoop.NOBODY;
  private long nanosInCycle;

  /** Takes the loop's count of cycles, and the id of the thread that is in it. */
  BlockDetector(LongSupplier cycles, LongSupplier owner, long threshold) {
    this.cycles = cycles;
    this.owner = owner;
    this.threshold = threshold;
  }

  long interval() {
    return threshold / SAMPLES_PER_THRESHOLD;
  }

  /**
   * Takes a sample.
   *
   * @param periodic whether samples come once an interval. A late one then shows that the whole
   *     process was paused, by a collection or a signal, and that time is not the callback's.
   */
  synchronized void sample(long now, boolean periodic) {
    long elapsed = now - lastSample;
    lastSample = now;
    if (hasMoved()) {
      lastCycle = cycles.getAsLong();
      lastOwner = owner.getAsLong();
      nanosInCycle = 0;
    } else if (!periodic || elapsed <= 2 * interval()) {
      nanosInCycle += elapsed;
    }
  }

  /** How long the engine has been blocked, or 0 if that is less than the threshold. */
  synchronized long blockedNanos() {
    return nanosInCycle < threshold || hasMoved() ? 0 : nanosInCycle;
  }

  private boolean hasMoved() {
    return lastOwner == EventLoop.NOBODY
        || lastOwner != owner.getAsLong()
        || lastCycle != cycles.getAsLong();
  }
}
