package io.nm4j.core.progress;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.spi.CallerProgress;
import io.nm4j.core.time.Timers;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which thread drives the loop. The progress thread spins while there is work, and a little
 * longer, then sleeps. A thread that is about to block may borrow the loop instead, if no other
 * subscriber waits: it then polls for its own signal, and the progress thread stands by until no
 * thread borrows it any more. Safe for any thread.
 */
public final class LoopOwnership implements CallerProgress {
  private static final int IDLE_POLLS_PER_CLOCK_READ = 128;
  private static final long DESCRIPTOR_INTERVAL = 50_000;
  private static final long HAND_OVER_SPIN = 2_000;
  private static final long HAND_OVER_TIMEOUT = 50_000;
  private static final long BORROWER_MEMORY = 10_000_000;
  private static final long STANDBY_INTERVAL = 1_000_000;
  private static final long LONGEST_STANDBY = 8 * STANDBY_INTERVAL;

  private static final int LOANS_PER_POLL = 256;

  private static final int AWAKE = 0;
  private static final int ASLEEP = 1;
  private static final int STANDING_BY = 2;

  private final EventLoop loop;
  private final Timers timers;
  private final DescriptorPoller poller;
  private final Consumer<Throwable> onCrash;
  private volatile @Nullable Thread thread;
  private final Counter sleeps;
  private final Counter wakeups;
  private final Counter loans;
  private final AtomicBoolean taken = new AtomicBoolean(true);
  private final AtomicInteger waitState = new AtomicInteger(AWAKE);
  private volatile boolean wanted;

  /** Whether a borrower has left work behind. */
  private volatile boolean workLeft;

  private volatile long spinNanos;
  private final AtomicLong nextDescriptorPoll = new AtomicLong();
  private final CoreContentionDetector contention;
  private int borrowedPolls;
  private long borrowersUntil;

  /** Whether some thread has polled in vain for the whole spin time since the last work. */
  private boolean spinExpired;

  /**
   * Starts no thread.
   *
   * @param onCrash runs in the loop if the engine itself throws, and must stop the loop
   */
  public LoopOwnership(
      EventLoop loop, DescriptorPoller poller, Counters counters, Consumer<Throwable> onCrash) {
    this.loop = loop;
    this.timers = loop.timers();
    this.poller = poller;
    this.onCrash = onCrash;
    sleeps = counters.counter("progress.sleeps");
    wakeups = counters.counter("progress.wakeups");
    loans = counters.counter("progress.loans");
    contention = new CoreContentionDetector(new OsScheduler(timers, poller, counters));
  }

  /** Starts the progress thread, and returns it. */
  public Thread start(ThreadFactory threads) {
    Thread started = threads.newThread(this::run);
    thread = started;
    loop.onSubmit(this::wake);
    started.start();
    return started;
  }

  /** Frees the descriptors of a node whose progress thread never started. */
  public void closePoller() {
    poller.close();
  }

  /** Sets how long an idle thread polls. With 0 the loop is never lent. */
  public void spinFor(long nanos) {
    spinNanos = nanos;
  }

  @Override
  public boolean borrow() {
    if (spinNanos == 0 || Thread.currentThread().isVirtual() || !loop.seemsUnused()) {
      return false;
    }
    if (!taken.compareAndSet(false, true) && !awaitHandOver()) {
      return false;
    }
    if (!loop.isUnused() || loop.isStopping()) {
      workLeft = true;
      taken.set(false);
      wake();
      return false;
    }
    loop.enter();
    loans.increment();
    if (waitState.get() == ASLEEP) {
      // It armed the drivers and chose its deadline, and this thread will undo both.
      wake();
    }
    return true;
  }

  @Override
  public void pollUntil(BooleanSupplier done, long timeout) {
    long began = -1;
    long lastWork = 0;
    boolean worked = true;
    try {
      while (true) {
        worked |= loop.runDeferred() > 0;
        if (done.getAsBoolean()) {
          return;
        }
        worked |= loop.poll() > 0;
        if (done.getAsBoolean() || loop.hasCommands()) {
          return;
        }
        if (++borrowedPolls % IDLE_POLLS_PER_CLOCK_READ != 0) {
          continue;
        }
        long now = timers.now();
        began = began < 0 ? now : began;
        if (tick(now) > 0 || worked) {
          lastWork = now;
          worked = false;
        }
        if (now - began >= timeout || Thread.currentThread().isInterrupted()) {
          return;
        }
        if (now - lastWork >= spinNanos) {
          if (!contention.spunInVain(now, spinNanos)) {
            spinExpired = true;
            return;
          }
          lastWork = timers.now();
        }
        contention.idle(now);
      }
    } catch (Throwable e) {
      loop.submit(() -> onCrash.accept(e));
    }
  }

  @Override
  public void giveBack() {
    beforeGiveBack();
    boolean unfinished = !loop.isUnused() || loop.isStopping();
    loop.leave();
    if (unfinished) {
      workLeft = true;
      taken.set(false);
      wake();
    } else {
      taken.setRelease(false);
    }
  }

  private void beforeGiveBack() {
    try {
      // Calls that succeed at once never reach the clock, and timers must not starve behind them.
      if (loans.get() % LOANS_PER_POLL == 0) {
        loop.poll();
        tick(timers.now());
      }
      // Waking the progress thread for these, such as credit to return, would cost far more.
      if (loop.hasOnlyDeferred()) {
        loop.runDeferred();
      }
    } catch (Throwable e) {
      loop.submit(() -> onCrash.accept(e));
    }
  }

  private void run() {
    loop.enter();
    try {
      cycle();
    } catch (Throwable e) {
      onCrash.accept(e);
    } finally {
      poller.close();
      loop.leave();
      loop.finish();
    }
  }

  private void cycle() {
    long lastWork = timers.now();
    int idlePolls = 0;
    while (!loop.isStopping()) {
      int work = loop.runCommands() + loop.poll();
      if (wanted && loop.isUnused() && !loop.isStopping()) {
        release();
        standBy();
        lastWork = timers.now();
      } else if (work > 0 || ++idlePolls >= IDLE_POLLS_PER_CLOCK_READ || spinNanos == 0) {
        idlePolls = 0;
        long now = timers.now();
        if (tick(now) + work > 0) {
          lastWork = now;
          spinExpired = false;
        } else if (spinExpired || expectsBorrower(now)) {
          sleep();
        } else if (now - lastWork >= spinNanos) {
          spinExpired = !contention.spunInVain(now, spinNanos);
          lastWork = timers.now();
        } else {
          contention.idle(now);
        }
      }
    }
  }

  /** Whether a blocking caller is likely to be back, and to need this thread's core. */
  private boolean expectsBorrower(long now) {
    return now < borrowersUntil && loop.isUnused();
  }

  /** The part of a cycle that needs the clock or a system call. */
  private int tick(long now) {
    int work = timers.expire(now);
    if (now >= nextDescriptorPoll.getPlain()) {
      nextDescriptorPoll.setOpaque(now + DESCRIPTOR_INTERVAL);
      work += poller.poll();
    }
    return work;
  }

  private void sleep() {
    if (loop.isStopping() || !loop.arm()) {
      return;
    }
    waitState.set(ASLEEP);
    if (loop.hasCommands()) {
      waitState.set(AWAKE);
      return;
    }
    long deadline = timers.earliest();
    long nanos = deadline == Long.MAX_VALUE ? -1 : Math.max(0, deadline - timers.now());
    sleeps.increment();
    release();
    try {
      poller.sleep(nanos);
    } finally {
      waitState.set(AWAKE);
      if (taken.compareAndSet(false, true)) {
        loop.enter();
      } else {
        standBy();
      }
    }
    wakeups.increment();
    nextDescriptorPoll.setOpaque(0);
  }

  /**
   * Waits, outside the loop, until it is needed or borrowers no longer keep up the polling. Each
   * check preempts a spinning thread, so the interval doubles while borrowers keep polling.
   */
  private void standBy() {
    long interval = STANDBY_INTERVAL;
    boolean needed;
    do {
      waitState.set(STANDING_BY);
      if (taken.get() || !(workLeft || loop.hasCommands())) {
        LockSupport.parkNanos(this, interval);
      }
      needed =
          waitState.getAndSet(AWAKE) == AWAKE
              || workLeft
              || loop.hasCommands()
              || timers.now() - nextDescriptorPoll.getOpaque() > STANDBY_INTERVAL / 2;
      interval = needed ? STANDBY_INTERVAL : Math.min(2 * interval, LONGEST_STANDBY);
    } while (!needed || !taken.compareAndSet(false, true));
    workLeft = false;
    loop.enter();
    borrowersUntil = timers.now() + BORROWER_MEMORY;
  }

  private void release() {
    // A callback may have left the flag set, and then no park would last.
    Thread.interrupted();
    loop.leave();
    taken.set(false);
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private boolean awaitHandOver() {
    wanted = true;
    long began = timers.now();
    boolean got = false;
    for (long waited = 0;
        !got && waited < HAND_OVER_TIMEOUT && loop.seemsUnused();
        waited = timers.now() - began) {
      if (waited >= HAND_OVER_SPIN) {
        // Waking this thread may have cost the progress thread its core.
        Thread.yield();
      }
      got = !taken.get() && taken.compareAndSet(false, true);
    }
    wanted = false;
    return got;
  }

  private void wake() {
    int was = waitState.get();
    if (was != AWAKE && waitState.compareAndSet(was, AWAKE)) {
      if (was == ASLEEP) {
        poller.wake(Objects.requireNonNull(thread));
      } else {
        LockSupport.unpark(thread);
      }
    }
  }
}
