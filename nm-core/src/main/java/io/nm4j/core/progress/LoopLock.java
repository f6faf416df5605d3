package io.nm4j.core.progress;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Says which thread holds the loop and which sleeps on the drivers, and wakes them. Safe for any
 * thread.
 *
 * <p>At all times some thread holds the loop, or sleeps on armed drivers, or the progress thread is
 * due to wake. A thread sleeps without the lock. Whoever takes the lock meanwhile wakes it, since
 * polling disarms the drivers and may set an earlier timer.
 */
final class LoopLock {
  private static final int FREE = 0;
  private static final int HELD = 1;

  /** Held, and the progress thread is parked until it is released. */
  private static final int AWAITED = 2;

  /** Where a thread sleeps on the drivers. */
  interface Poller {
    /** The calling thread, which holds the engine, is about to {@link #sleep}. */
    void prepareToSleep();

    /** Blocks a thread that does not hold the engine. A negative time is forever. */
    void sleep(long nanos);

    /** Ends the sleep that was last prepared, even if it has not begun. Any thread. */
    void wake(Thread sleeper);
  }

  private final EventLoop loop;
  private final Poller poller;
  private final AtomicInteger state = new AtomicInteger(HELD);
  private final AtomicBoolean sleeperWoken = new AtomicBoolean();
  private volatile @Nullable Thread sleeper;
  private volatile @Nullable Thread progressThread;
  private volatile boolean progressParked;
  private volatile boolean workLeft;

  /** Guarded by the lock. */
  private long acquisitions;

  /** The lock starts out held, for the progress thread. */
  LoopLock(EventLoop loop, Poller poller) {
    this.loop = loop;
    this.poller = poller;
  }

  void setProgressThread(Thread thread) {
    progressThread = thread;
  }

  boolean tryAcquire() {
    if (!state.compareAndSet(FREE, HELD)) {
      return false;
    }
    acquisitions++;
    loop.enter();
    if (sleeper != null) {
      wakeSleeper();
    }
    return true;
  }

  boolean isFree() {
    return state.get() == FREE;
  }

  /** {@code withWork} says that the progress thread must take over at once. */
  void release(boolean withWork) {
    loop.leave();
    if (withWork) {
      workLeft = true;
    }
    if (state.getAndSet(FREE) == AWAITED || withWork) {
      unparkProgress();
    }
  }

  /** Whether the holder could sleep. An earlier sleeper may be yet to notice that it was woken. */
  boolean maySleep() {
    return sleeper == null;
  }

  /**
   * Releases the lock, and sleeps on the drivers, which the caller has armed.
   *
   * @param nanos negative for no limit
   * @return whether the caller holds the lock again, and no other thread has held it meanwhile
   */
  boolean sleep(long nanos) {
    long before = acquisitions;
    poller.prepareToSleep();
    sleeper = Thread.currentThread();
    // In this order, or a late waker of the last sleep could set the flag and find nobody to wake.
    sleeperWoken.set(false);
    loop.leave();
    state.set(FREE);
    try {
      if (!loop.hasCommands()) {
        poller.sleep(nanos);
      }
    } finally {
      sleeper = null;
    }
    boolean byCaller = Thread.currentThread() != progressThread;
    if (tryAcquire()) {
      if (acquisitions == before + 1) {
        // The progress thread may have parked with no deadline while a caller slept.
        state.set(byCaller ? AWAITED : HELD);
        return true;
      }
      release(false);
    }
    if (byCaller) {
      unparkProgress();
    }
    return false;
  }

  /** A command has been submitted. */
  void commandSubmitted() {
    if (sleeper == progressThread) {
      wakeSleeper();
    } else if (progressParked) {
      unparkProgress();
    }
  }

  /**
   * For the progress thread: takes the lock if it is needed, or else parks once.
   *
   * @param nanos how long to leave the loop to callers that keep it polled; 0 if they do not
   * @return whether it has the lock
   */
  boolean acquireOrPark(long nanos) {
    // A callback, or anyone else, may have interrupted this thread, and then no park would last.
    Thread.interrupted();
    progressParked = true;
    try {
      boolean needed = workLeft || loop.hasCommands();
      if (!needed && sleeper != null) {
        LockSupport.park(this);
      } else if (!needed && nanos > 0) {
        LockSupport.parkNanos(this, nanos);
      } else if (tryAcquire()) {
        workLeft = false;
        return true;
      } else if (state.compareAndExchange(HELD, AWAITED) != FREE) {
        LockSupport.park(this);
      }
      return false;
    } finally {
      progressParked = false;
    }
  }

  /** Waits until no thread is in the poller, so that it can be closed. For the holder. */
  @SuppressWarnings("ThreadPriorityCheck")
  void awaitNoSleeper() {
    while (sleeper != null) {
      Thread.yield();
    }
  }

  private void wakeSleeper() {
    if (!sleeperWoken.get() && !sleeperWoken.getAndSet(true)) {
      Thread asleep = sleeper;
      if (asleep != null) {
        poller.wake(asleep);
      }
    }
  }

  private void unparkProgress() {
    LockSupport.unpark(progressThread);
  }
}
