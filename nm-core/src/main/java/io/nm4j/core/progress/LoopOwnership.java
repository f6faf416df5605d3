package io.nm4j.core.progress;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.spi.ApplicationProgress;
import io.nm4j.core.spi.CallerProgress;
import io.nm4j.core.time.Timers;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which thread drives the loop. Safe for any thread.
 *
 * <p>The progress thread spins while there is work, and a little longer, then sleeps on the
 * drivers. A thread that is about to block borrows the loop and does the same, until its own signal
 * comes. It runs no other subscriber's code: it submits that as a command, and gives the loop back.
 *
 * <p>After a lone call the progress thread takes over at once. While calls follow each other
 * closely it only checks on them, since waking it for each would cost far more than the call.
 */
public final class LoopOwnership implements CallerProgress {
  private static final int POLLS_PER_CLOCK_READ = 128;
  private static final long DESCRIPTOR_INTERVAL = 50_000;
  private static final long HAND_OVER_SPIN = 2_000;
  private static final long HAND_OVER_TIMEOUT = 50_000;

  /** How long after a borrower the progress thread expects another, and leaves it the core. */
  private static final long BORROWER_MEMORY = 10_000_000;

  /** How long the progress thread keeps the loop once a borrower has had to hand it work. */
  private static final long LENDING_PAUSE = 1_000_000;

  private static final long FIRST_CHECK = 100_000;
  private static final long LONGEST_CHECK = 1_000_000;
  private static final int TIME_SLICES = 16;
  private static final int BORROWS_PER_POLL = 256;

  private final EventLoop loop;
  private final Timers timers;
  private final DescriptorPoller poller;
  private final LoopLock lock;
  private final Consumer<Throwable> onCrash;
  private final Counter sleeps;

  private final Counter borrows;
  private final CoreContentionDetector contention;
  private final AtomicLong nextDescriptorPoll = new AtomicLong();
  private volatile boolean handOverWanted;
  private volatile boolean lending;
  private volatile boolean applicationDrives;
  private volatile long spinNanos;
  private volatile int checkScale = 1;
  private volatile int pollsPerClockRead = POLLS_PER_CLOCK_READ;

  /** What a borrower caught, for the progress thread to act on. */
  private volatile @Nullable Throwable crash;

  // The rest belongs to whoever holds the loop.
  private int borrowedPolls;
  private long tookOverAt = Long.MIN_VALUE / 2;
  private long lendingResumes;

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
    lock = new LoopLock(loop, poller);
    sleeps = counters.counter("progress.sleeps");
    counters.derive("progress.wakeups", () -> sleeps.get() - (lock.maySleep() ? 0 : 1));
    borrows = counters.counter("progress.loans");
    contention = new CoreContentionDetector(new OsScheduler(timers, counters));
  }

  /** Starts the progress thread, and returns it. */
  public Thread start(ThreadFactory threads) {
    Thread thread = threads.newThread(this::run);
    lock.setProgressThread(thread);
    loop.onSubmit(lock::commandSubmitted);
    thread.start();
    return thread;
  }

  /** In place of {@link #start}. The loop is then never lent. */
  public ApplicationProgress leaveToApplication() {
    applicationDrives = true;
    loop.onSubmit(lock::commandSubmitted);
    return new ApplicationPoller(this, loop, lock, onCrash);
  }

  /** Frees the descriptors of a node whose progress thread never started. */
  public void closePoller() {
    poller.close();
  }

  /** Sets how long an idle thread polls. */
  public void spinFor(long nanos) {
    spinNanos = nanos;
    pollsPerClockRead = nanos == 0 ? 1 : POLLS_PER_CLOCK_READ;
  }

  /**
   * Has an idle thread yield its core after each poll, since others are waiting for it. Each answer
   * then waits for their turns too, so it polls for longer and is checked on less often.
   */
  public void yieldWhilePolling() {
    pollsPerClockRead = 1;
    spinNanos *= TIME_SLICES;
    checkScale = TIME_SLICES;
    contention.alwaysYield();
  }

  @Override
  public boolean borrow() {
    if (applicationDrives
        || Thread.currentThread().isVirtual()
        || !loop.seemsUnused()
        || !(lock.tryAcquire() || awaitHandOver())) {
      return false;
    }
    if (!loop.isUnused() || loop.isStopping() || crash != null) {
      lock.release(true);
      return false;
    }
    loop.setBorrowed(true);
    borrows.increment();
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
        worked |= loop.pollDrivers() > 0;
        if (done.getAsBoolean() || loop.hasCommands() || loop.isStopping()) {
          return;
        }
        if (++borrowedPolls < pollsPerClockRead) {
          OsScheduler.spin();
          continue;
        }
        borrowedPolls = 0;
        long now = timers.now();
        began = began < 0 ? now : began;
        if (tick(now) > 0 || worked) {
          lastWork = now;
          worked = false;
        } else if (now - lastWork < spinNanos) {
          contention.idle(now);
        } else if (!spinExpired && contention.spunInVain(now, spinNanos)) {
          lastWork = timers.now();
        } else if (!sleep(timeout == Long.MAX_VALUE ? timeout : timeout - (now - began))) {
          return;
        }
        if (now - began >= timeout || Thread.currentThread().isInterrupted()) {
          return;
        }
        spinExpired &= now != lastWork;
      }
    } catch (Throwable e) {
      crash = e;
    }
  }

  @Override
  public void giveBack() {
    if (!loop.inLoop()) {
      // It was lost while this thread slept, unless the sleep itself threw.
      if (crash != null) {
        loop.submit(() -> {});
      }
      return;
    }
    try {
      // Calls that succeed at once never read the clock, and timers must not starve behind them.
      if (borrows.get() % BORROWS_PER_POLL == 0) {
        loop.poll();
        tick(timers.now());
      }
      // Waking the progress thread for these, such as credit to return, would cost far more.
      if (loop.hasOnlyDeferred()) {
        loop.runDeferred();
      }
    } catch (Throwable e) {
      crash = e;
    }
    loop.setBorrowed(false);
    lock.release(!loop.isUnused() || loop.isStopping() || crash != null);
  }

  private void run() {
    loop.enter();
    try {
      cycle();
    } catch (Throwable e) {
      if (!loop.inLoop()) {
        standBy(borrows.get(), 0);
      }
      onCrash.accept(e);
    } finally {
      finish();
    }
  }

  /** The loop has stopped. Frees the poller, and leaves later commands to their submitters. */
  void finish() {
    try {
      closeOnceUnused();
    } finally {
      lending = false;
      loop.leave();
      loop.finish();
    }
  }

  int pollsPerClockRead() {
    return pollsPerClockRead;
  }

  /** For an application's thread, which has found no work: goes on spinning, or sleeps. */
  void idle(long now, long lastWork, long limit) {
    if (now - lastWork < spinNanos) {
      spinExpired = false;
      contention.idle(now);
    } else if (spinExpired || !contention.spunInVain(now, spinNanos)) {
      var _ = sleep(limit);
    }
  }

  private void closeOnceUnused() {
    lock.awaitNoSleeper();
    poller.close();
  }

  private void cycle() throws Throwable {
    long lastWork = timers.now();
    int idlePolls = 0;
    while (!loop.isStopping()) {
      Throwable caught = crash;
      if (caught != null) {
        throw caught;
      }
      int work = loop.runCommands() + loop.poll();
      if (handOverWanted && loop.isUnused() && !loop.isStopping()) {
        long borrowed = borrows.get();
        lock.release(false);
        standBy(borrowed, FIRST_CHECK);
        lastWork = timers.now();
      } else if (work > 0 || ++idlePolls >= pollsPerClockRead) {
        idlePolls = 0;
        long now = timers.now();
        if (!lending && now >= lendingResumes) {
          lending = true;
        }
        if (tick(now) + work > 0) {
          lastWork = now;
          spinExpired = false;
        } else if (spinExpired || spinNanos == 0 || expectsBorrower(now)) {
          sleepOrStandBy();
        } else if (now - lastWork >= spinNanos) {
          spinExpired = !contention.spunInVain(now, spinNanos);
          lastWork = timers.now();
        } else {
          contention.idle(now);
        }
      } else {
        OsScheduler.spin();
      }
    }
  }

  private boolean expectsBorrower(long now) {
    return now - tookOverAt < BORROWER_MEMORY && loop.isUnused() && !loop.hasSubscribers();
  }

  /** The part of a cycle that needs the clock or a system call. */
  int tick(long now) {
    int work = timers.expire(now);
    if (now >= nextDescriptorPoll.getPlain()) {
      nextDescriptorPoll.setOpaque(now + DESCRIPTOR_INTERVAL);
      work += poller.poll();
    }
    return work;
  }

  private void sleepOrStandBy() {
    long borrowed = borrows.get();
    // A callback may have left this thread interrupted, and then no sleep would last.
    Thread.interrupted();
    if (!sleep(Long.MAX_VALUE)) {
      // This thread may have preempted the borrower that woke it, so the count alone cannot tell.
      boolean followsClosely = timers.now() - tookOverAt < checkScale * LONGEST_CHECK / 2;
      standBy(borrowed, followsClosely || borrows.get() - borrowed > 1 ? FIRST_CHECK : 0);
    }
  }

  /** Sleeps on the drivers, unless there is work. Returns false if the loop was lost meanwhile. */
  @SuppressWarnings("ThreadPriorityCheck")
  private boolean sleep(long limit) {
    spinExpired = true;
    if (!lock.maySleep()) {
      Thread.yield();
      return true;
    }
    if (limit <= 0 || loop.isStopping() || !loop.arm()) {
      return true;
    }
    long deadline = timers.earliest();
    long nanos =
        Math.min(
            limit, deadline == Long.MAX_VALUE ? deadline : Math.max(0, deadline - timers.now()));
    boolean borrowed = loop.isBorrowed();
    loop.setBorrowed(false);
    sleeps.increment();
    if (!lock.sleep(nanos == Long.MAX_VALUE ? -1 : nanos)) {
      return false;
    }
    loop.setBorrowed(borrowed);

    nextDescriptorPoll.setOpaque(0);
    return true;
  }

  /**
   * Waits, outside the loop, until this thread is needed or borrowers stop polling. Each check
   * preempts a spinning thread, so the interval doubles while borrowers keep coming.
   */
  private void standBy(long borrowed, long firstInterval) {
    long interval = firstInterval;
    while (!lock.acquireOrPark(interval * checkScale)) {
      long before = borrowed;
      borrowed = borrows.get();
      boolean polled =
          borrowed - before > 1
              && timers.now() - nextDescriptorPoll.getOpaque() < checkScale * LONGEST_CHECK / 2;
      interval = polled ? Math.clamp(2 * interval, FIRST_CHECK, LONGEST_CHECK) : 0;
    }
    long now = timers.now();
    tookOverAt = now;
    nextDescriptorPoll.setOpaque(0);
    spinExpired = true;
    if (loop.hasCommands() && loop.hasSubscribers()) {
      lending = false;
      lendingResumes = now + LENDING_PAUSE;
    }
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private boolean awaitHandOver() {
    if (!lending) {
      return false;
    }
    handOverWanted = true;
    long began = timers.now();
    boolean got = false;
    for (long waited = 0;
        !got && waited < HAND_OVER_TIMEOUT && loop.seemsUnused();
        waited = timers.now() - began) {
      if (waited >= HAND_OVER_SPIN) {
        // Waking this thread may have cost the progress thread its core.
        Thread.yield();
      }
      got = lock.isFree() && lock.tryAcquire();
    }
    handOverWanted = false;
    return got;
  }
}
