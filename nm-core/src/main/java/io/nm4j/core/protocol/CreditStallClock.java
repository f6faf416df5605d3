package io.nm4j.core.protocol;

import io.nm4j.core.log.Span;
import io.nm4j.core.log.Trace;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.NodeId;

/**
 * How long at least one of a gate's streams has waited for credit. The engine reads the clock only
 * when the first begins to wait and when the last stops. Any thread may read the total.
 */
final class CreditStallClock {
  private final Timers timers;
  private final NodeId peer;
  private int waiting;
  private Span span = Span.NONE;

  /** The total; or while it runs, the total less the clock and one, which is negative. */
  private volatile long state;

  CreditStallClock(Timers timers, NodeId peer) {
    this.peer = peer;
    this.timers = timers;
  }

  void begin(SendStream stream) {
    if (!stream.stalled) {
      stream.stalled = true;
      if (waiting++ == 0) {
        span = Trace.creditStall(peer, stream.tag);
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
        span.end("");
      }
    }
  }

  long nanos() {
    long seen = state;
    return seen >= 0 ? seen : seen + 1 + timers.now();
  }
}
