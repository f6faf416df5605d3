package io.nm4j.core.progress;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.time.Timers;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Decides which thread drives the loop. The progress thread spins while there is work, and a little
 * longer, then sleeps. A thread that is about to block may borrow the loop instead, if no other
 * subscriber waits: it then polls for its own signal, and the progress thread stands by until the
 * loans stop. Safe for any thread.
 */
public final class Progress {
  private static final int IDLE_POLLS_PER_CLOCK_READ = 128;
  private static final long DESCRIPTOR_INTERVAL = 50_000;
  private static final long HAND_OVER_SPIN = 2_000;
  private static final long HAND_OVER_PATIENCE = 50_000;
  private static final long BORROWER_MEMORY = 10_000_000;
  private static final long STANDBY_INTERVAL = 1_000_000;
  private static final long LONGEST_STANDBY = 8 * STANDBY_INTERVAL;

  private static final int LOANS_PER_POLL = 256;

  private static final int AWAKE = 0;
  private static final int ASLEEP = 1;
  private static final int STANDING_BY = 2;

  private final Loop loop;
  private final Timers timers;
  private final Wakeups wakeups;
  private final Consumer<Throwable> onCrash;
  private final Thread thread;
  private final Counter sleeps;
  private final Counter awakenings;
  private final Counter loans;
  private final AtomicBoolean taken = new AtomicBoolean(true);
  private final AtomicInteger rest = new AtomicInteger(AWAKE);
  private volatile boolean wanted;

  /** Whether a borrower has left work behind. */
  private volatile boolean summoned;

  private volatile long spinNanos;
  private final AtomicLong nextDescriptorPoll = new AtomicLong();
  private final Crowding crowding;
  private int borrowedPolls;
  private long borrowersUntil;

  /** Whether some thread has polled in vain for the whole spin time since the last work. */
  private boolean spunOut;

  /**
   * Makes the progress thread without starting it.
   *
   * @param onCrash runs in the loop if the engine itself throws, and must stop the loop
   */
  public Progress(
      Loop loop,
      Wakeups wakeups,
      Counters counters,
      ThreadFactory threads,
      Consumer<Throwable> onCrash) {
    this.loop = loop;
    this.timers = loop.timers();
    this.wakeups = wakeups;
    this.onCrash = onCrash;
    sleeps = counters.counter("progress.sleeps");
    awakenings = counters.counter("progress.wakeups");
    loans = counters.counter("progress.loans");
    crowding = new Crowding(new HostScheduler(timers, wakeups, counters));
    thread = threads.newThread(this::run);
  }

  public void start() {
    loop.onSubmit(this::wake);
    thread.start();
  }

  public Loop loop() {
    return loop;
  }

  public Thread thread() {
    return thread;
  }

  /** Sets how long an idle thread polls. With 0 the loop is never lent. */
  public void spinFor(long nanos) {
    spinNanos = nanos;
  }

  /** Tries to take the loop for the calling thread, which must then call {@link #giveBack}. */
  public boolean borrow() {
    if (spinNanos == 0 || Thread.currentThread().isVirtual() || !loop.seemsVacant()) {
      return false;
    }
    if (!taken.compareAndSet(false, true) && !awaitHandOver()) {
      return false;
    }
    if (!loop.isVacant() || loop.isStopping()) {
      summoned = true;
      taken.set(false);
      wake();
      return false;
    }
    loop.enter();
    loans.increment();
    if (rest.get() == ASLEEP) {
      // It armed the drivers and chose its deadline, and this thread will undo both.
      wake();
    }
    return true;
  }

  /**
   * Drives a borrowed loop until {@code done}, until someone else has work for it, or until it has
   * been idle for the spin time or busy for {@code patience} nanoseconds.
   */
  public void pollUntil(BooleanSupplier done, long patience) {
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
        if (now - began >= patience || Thread.currentThread().isInterrupted()) {
          return;
        }
        if (now - lastWork >= spinNanos) {
          if (!crowding.spunInVain(now, spinNanos)) {
            spunOut = true;
            return;
          }
          lastWork = timers.now();
        }
        crowding.idle(now);
      }
    } catch (Throwable e) {
      loop.submit(() -> onCrash.accept(e));
    }
  }

  public void giveBack() {
    tidyUp();
    boolean unfinished = !loop.isVacant() || loop.isStopping();
    loop.leave();
    if (unfinished) {
      summoned = true;
      taken.set(false);
      wake();
    } else {
      taken.setRelease(false);
    }
  }

  private void tidyUp() {
    try {
      // Calls that succeed at once never reach the clock, and timers must not starve behind them.
      if (loans.get() % LOANS_PER_POLL == 0) {
        loop.poll();
        tick(timers.now());
      }
      // Waking the progress thread for these, such as credit to return, would cost far more.
      if (loop.hasLeftovers()) {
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
      wakeups.close();
      loop.leave();
      loop.finish();
    }
  }

  private void cycle() {
    long lastWork = timers.now();
    int idlePolls = 0;
    while (!loop.isStopping()) {
      int work = loop.runCommands() + loop.poll();
      if (wanted && loop.isVacant() && !loop.isStopping()) {
        release();
        standBy();
        lastWork = timers.now();
      } else if (work > 0 || ++idlePolls >= IDLE_POLLS_PER_CLOCK_READ || spinNanos == 0) {
        idlePolls = 0;
        long now = timers.now();
        if (tick(now) + work > 0) {
          lastWork = now;
          spunOut = false;
        } else if (spunOut || expectsBorrower(now)) {
          sleep();
        } else if (now - lastWork >= spinNanos) {
          spunOut = !crowding.spunInVain(now, spinNanos);
          lastWork = timers.now();
        } else {
          crowding.idle(now);
        }
      }
    }
  }

  /** Whether a blocking caller is likely to be back, and to need this thread's core. */
  private boolean expectsBorrower(long now) {
    return now < borrowersUntil && loop.isVacant();
  }

  /** The part of a cycle that needs the clock or a system call. */
  private int tick(long now) {
    int work = timers.expire(now);
    if (now >= nextDescriptorPoll.getPlain()) {
      nextDescriptorPoll.setOpaque(now + DESCRIPTOR_INTERVAL);
      work += wakeups.poll();
    }
    return work;
  }

  private void sleep() {
    if (loop.isStopping() || !loop.arm()) {
      return;
    }
    rest.set(ASLEEP);
    if (loop.hasCommands()) {
      rest.set(AWAKE);
      return;
    }
    long deadline = timers.earliest();
    long nanos = deadline == Long.MAX_VALUE ? -1 : Math.max(0, deadline - timers.now());
    sleeps.increment();
    release();
    try {
      wakeups.sleep(nanos);
    } finally {
      rest.set(AWAKE);
      if (taken.compareAndSet(false, true)) {
        loop.enter();
      } else {
        standBy();
      }
    }
    awakenings.increment();
    nextDescriptorPoll.setOpaque(0);
  }

  /**
   * Waits, outside the loop, until it is needed or borrowers no longer keep up the polling. Each
   * look takes a core from a spinning thread, so the looks thin out while all goes well.
   */
  private void standBy() {
    long interval = STANDBY_INTERVAL;
    boolean needed;
    do {
      rest.set(STANDING_BY);
      if (taken.get() || !(summoned || loop.hasCommands())) {
        LockSupport.parkNanos(this, interval);
      }
      needed =
          rest.getAndSet(AWAKE) == AWAKE
              || summoned
              || loop.hasCommands()
              || timers.now() - nextDescriptorPoll.getOpaque() > STANDBY_INTERVAL / 2;
      interval = needed ? STANDBY_INTERVAL : Math.min(2 * interval, LONGEST_STANDBY);
    } while (!needed || !taken.compareAndSet(false, true));
    summoned = false;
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
        !got && waited < HAND_OVER_PATIENCE && loop.seemsVacant();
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
    int was = rest.get();
    if (was != AWAKE && rest.compareAndSet(was, AWAKE)) {
      if (was == ASLEEP) {
        wakeups.wake(thread);
      } else {
        LockSupport.unpark(thread);
      }
    }
  }
}
