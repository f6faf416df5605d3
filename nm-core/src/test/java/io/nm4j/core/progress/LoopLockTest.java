package io.nm4j.core.progress;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.nm4j.core.time.Timers;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Has Lincheck's model checker choose the interleavings. It reports a sleep that nothing ends as a
 * hang. It lets a park return for no reason, so {@link LoopOwnershipTest} covers those.
 */
@Tag("full")
@Timeout(600)
class LoopLockTest {
  private static final int INTERLEAVINGS = 1000;

  @Test
  void noCommandIsLeftWhileTheProgressThreadSleeps() {
    check(
        () -> {
          Model model = new Model();
          model.run(2, model::submit, model::submit);
        });
  }

  @Test
  void aCallerThatSleepsOnTheDriversNeverSharesTheLoopOrHidesACommand() {
    check(
        () -> {
          Model model = new Model();
          model.run(1, model::borrowAndSleep, model::submit);
        });
  }

  private static void check(Runnable scenario) {
    assertThatCode(() -> Lincheck.runConcurrentTest(INTERLEAVINGS, scenario))
        .doesNotThrowAnyException();
  }

  private static final class Model implements LoopLock.Poller {
    private final EventLoop loop = new EventLoop(new Timers(() -> 0));
    private final LoopLock lock = new LoopLock(loop, this);
    private final AtomicBoolean signalled = new AtomicBoolean();
    private final AtomicInteger inside = new AtomicInteger();
    private volatile boolean shared;
    private int ran;

    /** Plays the progress thread until that many commands have run. */
    void run(int commands, Runnable first, Runnable second) {
      lock.setProgressThread(Thread.currentThread());
      loop.onSubmit(lock::commandSubmitted);
      loop.enter();
      Thread[] others = {new Thread(first), new Thread(second)};
      for (Thread other : others) {
        other.start();
      }
      for (drive(); ran < commands; drive()) {
        boolean held = lock.maySleep() ? lock.sleep(-1) : true;
        while (!held) {
          held = lock.acquireOrPark(0);
        }
      }
      try {
        for (Thread other : others) {
          other.join();
        }
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
      if (shared) {
        throw new AssertionError("two threads were in the loop");
      }
    }

    void submit() {
      loop.submit(() -> ran++);
    }

    void borrowAndSleep() {
      if (lock.tryAcquire()) {
        use();
        if (!lock.maySleep() || lock.sleep(-1)) {
          use();
          lock.release(loop.hasCommands());
        }
      }
    }

    private void drive() {
      use();
      loop.runCommands();
    }

    private void use() {
      if (inside.incrementAndGet() != 1 || !loop.inLoop()) {
        shared = true;
      }
      inside.decrementAndGet();
    }

    @Override
    public void prepareToSleep() {}

    @Override
    public void sleep(long nanos) {
      while (!signalled.get()) {
        Thread.onSpinWait();
      }
      signalled.set(false);
    }

    @Override
    public void wake(Thread sleeper) {
      signalled.set(true);
    }
  }
}
