package io.nm4j.core.progress;

/**
 * Notices that the polling thread shares a core with the peer that it waits for, and moves it away.
 * Owned by the engine.
 *
 * <p>A kernel often wakes a sleeper on its waker's core. Each of the two then polls in vain for the
 * whole spin time, because the other cannot answer until it stops, and they can go on like that for
 * a thousand messages. This shows as one spin after another that finds no work. The thread first
 * moves to another core. If that does not help, none was free, and the thread yields as it polls
 * until the next try.
 *
 * <p>It never yields otherwise: among busy threads each yield costs a whole time slice.
 */
final class CoreContentionDetector {
  private static final long SHORTEST_PAUSE = 2_000_000;
  private static final long LONGEST_PAUSE = 64_000_000;
  private static final long TIME_SLICE = 1_000_000;
  private static final long YIELD_BAN = 100_000_000;

  /** What the calling thread can ask of the kernel. */
  interface Scheduler {
    /** Returns false if there is no other core for it. */
    boolean changeCore();

    /** Returns how many nanoseconds others had the core. */
    long yieldCore();
  }

  private final Scheduler scheduler;
  private long lastSpin = Long.MIN_VALUE / 2;
  private long nextMove;

  /** Grows while moves do not help, as when every core is busy or the traffic is merely slow. */
  private long pause = SHORTEST_PAUSE;

  private volatile boolean alwaysYield;
  private long yieldUntil;
  private long noYieldUntil;

  CoreContentionDetector(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** The host is known to have more polling threads than cores. Any thread. */
  void alwaysYield() {
    alwaysYield = true;
  }

  /** A stretch of polling has found no work. */
  void idle(long now) {
    if (alwaysYield) {
      scheduler.yieldCore();
    } else if (now < yieldUntil && scheduler.yieldCore() > TIME_SLICE) {
      yieldUntil = 0;
      noYieldUntil = now + YIELD_BAN;
    }
  }

  /** A whole spin has found no work. Returns whether the thread has moved, and should go on. */
  boolean spunInVain(long now, long spinNanos) {
    boolean again = now - lastSpin < 4 * spinNanos;
    lastSpin = now;
    if (!again) {
      return false;
    }
    if (now < nextMove) {
      yieldUntil = now < noYieldUntil ? 0 : nextMove;
      return false;
    }
    pause = now - nextMove < pause ? Math.min(2 * pause, LONGEST_PAUSE) : SHORTEST_PAUSE;
    nextMove = now + pause;
    return scheduler.changeCore();
  }
}
