package io.nm4j.core.progress;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.time.Timers;
import java.util.concurrent.locks.LockSupport;

/** The scheduler of the real machine. Owned by the engine. */
public final class OsScheduler implements CoreContentionDetector.Scheduler {
  /** Long enough to leave the run queue. The kernel adds its timer slack. */
  private static final long SHORTEST_SLEEP = 10_000;

  private final Timers timers;
  private final Counter moves;
  private final boolean hasOtherCores = Runtime.getRuntime().availableProcessors() > 1;

  OsScheduler(Timers timers, Counters counters) {
    this.timers = timers;
    moves = counters.counter("progress.moves");
  }

  /** A method of its own, so that BlockHound can allow it and no callback with it. */
  static void spin() {
    Thread.onSpinWait();
  }

  /**
   * Sleeps briefly. The kernel puts a thread that a socket wakes beside its waker, but one that a
   * timer wakes on an idle core. So this needs no change of affinity, which a sandbox may forbid.
   */
  @Override
  public boolean changeCore() {
    LockSupport.parkNanos(SHORTEST_SLEEP);
    moves.increment();
    return hasOtherCores;
  }

  @Override
  @SuppressWarnings("ThreadPriorityCheck") // The peer needs this very core.
  public long yieldCore() {
    long before = timers.now();
    Thread.yield();
    return timers.now() - before;
  }
}
