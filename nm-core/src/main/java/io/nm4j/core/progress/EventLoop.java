package io.nm4j.core.progress;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.log.Log;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.time.Timers;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;

/**
 * The engine's duty cycle and its two task queues. One thread at a time is inside the loop and owns
 * all engine state; other threads reach it through {@link #execute} and {@link #submit}.
 *
 * <p>The queues have no bound of their own: an operation is in them at most a few times, and
 * operations are limited where they start.
 */
public final class EventLoop implements EngineExecutor {
  private static final Log LATE_TASK = Log.error();

  /** The {@link #ownerId} of a loop that no thread is in. */
  public static final long NOBODY = -1;

  private static final int COMMANDS_PER_CYCLE = 256;

  private final Queue<Runnable> commands = new MpscUnboundedAtomicArrayQueue<>(512);
  private final ArrayDeque<Runnable> deferred = new ArrayDeque<>();
  private final AtomicInteger lateCommands = new AtomicInteger();
  private final Counter cycles = new Counter();
  private final Timers timers;
  private Driver[] drivers = {};
  private volatile Runnable onSubmit = () -> {};
  private volatile boolean finished;
  private boolean stopping;
  private boolean executed;
  private boolean borrowed;
  private boolean borrowerServed;
  private int operations;
  private int subscribers;

  /** Read without a fence: a thread finds its own id here only if it wrote it. */
  private long owner = NOBODY;

  public EventLoop(Timers timers) {
    this.timers = timers;
  }

  public Timers timers() {
    return timers;
  }

  /** Grows for as long as the loop is driven and no callback blocks it. Any thread. */
  public long cycles() {
    return cycles.get();
  }

  /**
   * The id of the thread that is in the loop. Any thread. A thread leaves the loop before it
   * sleeps, or the watchdog would take the sleep for a blocked callback.
   */
  public long ownerId() {
    VarHandle.acquireFence();
    return owner;
  }

  @Override
  public boolean inLoop() {
    return Thread.currentThread().threadId() == owner;
  }

  @Override
  public boolean isNext() {
    return inLoop() && commands.isEmpty();
  }

  @Override
  public void execute(Runnable task) {
    if (!deferIfNext(task)) {
      submit(task);
    }
  }

  /** Defers a task if this thread is in the loop and no command is older. Says whether it did. */
  public boolean deferIfNext(Runnable task) {
    if (!isNext()) {
      return false;
    }
    executed = true;
    deferred.add(task);
    return true;
  }

  @Override
  public void submit(Runnable task) {
    commands.add(task);
    if (finished) {
      runLateCommands();
    } else {
      onSubmit.run();
    }
  }

  @Override
  public void defer(Runnable task) {
    assert inLoop();
    deferred.add(task);
  }

  @Override
  public void operationOpened() {
    operations++;
  }

  @Override
  public void operationClosed() {
    operations--;
  }

  @Override
  public Runnable schedule(long delayNanos, Runnable task) {
    assert inLoop();
    Timers.Timer timer =
        timers.timer(
            () -> {
              if (borrowed && subscribers > 0) {
                submit(task);
              } else {
                task.run();
              }
            });
    timer.setIn(delayNanos);
    return timer::cancel;
  }

  /** Counts a subscriber that may wait for long, whose code the engine keeps from borrowers. */
  public void subscriberAdded() {
    subscribers++;
  }

  public void subscriberRemoved() {
    subscribers--;
  }

  /** Whether the thread in the loop is a caller of {@code block()}. */
  public boolean isBorrowed() {
    return borrowed;
  }

  @Override
  public void borrowerServed() {
    borrowerServed = borrowed;
  }

  public boolean borrowerIsServed() {
    return borrowerServed;
  }

  void setBorrowed(boolean byCaller) {
    borrowed = byCaller;
    borrowerServed = false;
  }

  boolean hasSubscribers() {
    return subscribers > 0;
  }

  public void add(Driver driver) {
    drivers = Arrays.copyOf(drivers, drivers.length + 1);
    drivers[drivers.length - 1] = driver;
  }

  /** Polls no driver and runs no timer from now on, and lets the driving thread finish. */
  public void stop() {
    drivers = new Driver[0];
    timers.cancelAll();
    stopping = true;
  }

  /** Runs one whole cycle on the calling thread, for an engine that has no thread of its own. */
  public int step() {
    enter();
    try {
      return runCommands() + poll() + timers.expire(timers.now());
    } finally {
      leave();
      if (stopping) {
        finish();
      }
    }
  }

  /** Runs a task in the loop on the calling thread, for an engine that has no thread of its own. */
  public void runInLoop(Runnable task) {
    enter();
    try {
      task.run();
    } finally {
      leave();
    }
  }

  /** Prepares to sleep until a descriptor, a timer or a command. False if there is work instead. */
  public boolean arm() {
    for (Driver driver : drivers) {
      if (!driver.arm()) {
        return false;
      }
    }
    return deferred.isEmpty() && commands.isEmpty();
  }

  /** Sets what wakes the driving thread when a command is submitted. */
  public void onSubmit(Runnable wake) {
    onSubmit = wake;
  }

  void enter() {
    owner = Thread.currentThread().threadId();
  }

  void leave() {
    owner = NOBODY;
  }

  int runCommands() {
    int work = 0;
    while (work < COMMANDS_PER_CYCLE && !commands.isEmpty()) {
      if (executed) {
        // What a callback started is older than any command that is waiting now.
        runDeferred();
      }
      commands.remove().run();
      work++;
    }
    return work;
  }

  int poll() {
    return runDeferred() + pollDrivers();
  }

  int pollDrivers() {
    cycles.increment();
    int work = 0;
    for (Driver driver : drivers) {
      work += driver.poll();
    }
    return work;
  }

  int runDeferred() {
    // Tasks that these add wait for the next round, so that drivers are polled in between.
    executed = false;
    int count = deferred.size();
    for (int i = 0; i < count; i++) {
      deferred.remove().run();
    }
    return count;
  }

  boolean hasCommands() {
    return !commands.isEmpty();
  }

  /**
   * Whether no subscriber waits for anything, so a borrowing thread would run only its own code.
   */
  boolean isUnused() {
    return operations == 0 && deferred.isEmpty() && commands.isEmpty();
  }

  /** Whether no subscriber waits, yet tasks do. */
  boolean hasOnlyDeferred() {
    return operations == 0 && !deferred.isEmpty();
  }

  /** A racy hint for {@link #isUnused}, from outside the loop. */
  boolean seemsUnused() {
    return operations == 0;
  }

  boolean isStopping() {
    return stopping;
  }

  /** Hands the loop over to whoever submits from now on. */
  void finish() {
    finished = true;
    runLateCommands();
  }

  private void runLateCommands() {
    if (lateCommands.getAndIncrement() != 0) {
      return;
    }
    int missed = 1;
    do {
      enter();
      int work;
      do {
        try {
          work = runDeferred() + runCommands();
        } catch (RuntimeException | Error e) { // The tasks behind it have subscribers to tell.
          LATE_TASK.logThrown(e, "a task of a closed node threw");
          work = 1;
        }
      } while (work > 0);
      leave();
      missed = lateCommands.addAndGet(-missed);
    } while (missed != 0);
  }
}
