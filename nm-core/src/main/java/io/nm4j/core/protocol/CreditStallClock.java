package io.nm4j.core.protocol;

import io.nm4j.core.time.Timers;

/**
 * How long at least one of a gate's streams has waited for credit. The engine reads the clock only
 * when the first begins to wait and when the last stops. Any thread may read the total.
 */
final class CreditStallClock {
  private final Timers timers;
  private int waiting;

  /** The total; or while it runs, the total less the clock and one, which is negative. */
  private volatile long state;

  CreditStallClock(Timers timers) {
    this.timers = timers;
  }

  void begin(SendStream stream) {
    if (!stream.stalled) {
      stream.stalled = true;
      if (waiting++ == 0) {
        long total = state;
        state = total - timers.now() - 1;
      }
    }
  }

  void end(SendStream stream) {
    if (stream.stalled) {
      stream.stalled = false;
      if (--waiting == 0) {
        state = nanos();
      }
    }
  }

  long nanos() {
    long seen = state;
    return seen >= 0 ? seen : seen + 1 + timers.now();
  }
}
