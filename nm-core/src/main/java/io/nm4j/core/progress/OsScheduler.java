package io.nm4j.core.progress;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.Affinity;

/** The scheduler of the real machine. Owned by the engine. */
public final class OsScheduler implements CoreContentionDetector.Scheduler {
  private final Timers timers;
  private final DescriptorPoller wakeups;
  private final Counter moves;
  private final boolean migrate;

  OsScheduler(Timers timers, DescriptorPoller wakeups, Counters counters, boolean migrate) {
    this.migrate = migrate;
    this.wakeups = wakeups;
    this.timers = timers;
    moves = counters.counter("progress.moves");
  }

  @Override
  public boolean changeCore() {
    // A node with no native driver makes no native call.
    boolean moved = migrate && wakeups.isNative() && Affinity.moveOn();
    moves.add(moved ? 1 : 0);
    return moved;
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck") // The peer needs this very core.
  public long yieldCore() {
    long before = timers.now();
    Thread.yield();
    return timers.now() - before;
  }
}
