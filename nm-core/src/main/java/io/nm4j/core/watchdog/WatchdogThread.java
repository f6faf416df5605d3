package io.nm4j.core.watchdog;

import io.nm4j.core.log.Log;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that runs the watchdogs of all open nodes, and that reports suppressed log
 * records. It ends with the last node. The static methods are for any thread.
 */
final class WatchdogThread extends Thread {
  private static final Log CANNOT_START = Log.warning();
  private static final long FIRST_SLEEP = 100_000_000;
  private static final long LONGEST_SLEEP = 10_000_000_000L;
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(1);
  private static final List<Watchdog> WATCHDOGS = new CopyOnWriteArrayList<>();

  private static volatile @Nullable WatchdogThread running;
  private static volatile @Nullable WatchdogThread exiting;

  private WatchdogThread() {
    // It may outlive the application that opened the first node, so it inherits nothing of that.
    super(null, null, "nm4j-watchdog", 0, false);
    setContextClassLoader(null);
    setDaemon(true);
  }

  static void add(Watchdog watchdog) {
    WATCHDOGS.add(watchdog);
    if (ensureRunning()) {
      // The new watchdog may have the shortest interval.
      LockSupport.unpark(running);
    } else {
      CANNOT_START.log("cannot start the watchdog's thread, so a blocked callback is not logged");
    }
  }

  static synchronized void remove(Watchdog watchdog) {
    if (WATCHDOGS.remove(watchdog) && WATCHDOGS.isEmpty()) {
      exiting = running;
      running = null;
      LockSupport.unpark(exiting);
    }
  }

  /** Starts the thread if it is needed. Returns false if the system has no thread to give. */
  static synchronized boolean ensureRunning() {
    if (running == null && !WATCHDOGS.isEmpty()) {
      try {
        WatchdogThread thread = new WatchdogThread();
        running = thread;
        thread.start();
      } catch (OutOfMemoryError noThread) {
        running = null;
        return false;
      }
    }
    return true;
  }

  static void awaitExit() throws InterruptedException {
    Thread thread = exiting;
    if (thread != null) {
      thread.join(EXIT_TIMEOUT);
    }
  }

  @Override
  public void run() {
    long sleep = FIRST_SLEEP;
    while (isCurrent()) {
      try {
        sleep = checkAll();
      } catch (OutOfMemoryError noHeap) {
        // The next round tries again.
      }
      // While the flag is set, no park would last.
      var _ = Thread.interrupted();
      // A logger that waited for a lock may have used up the unpark that ends this thread.
      if (isCurrent()) {
        LockSupport.parkNanos(sleep);
      }
    }
    Log.reportSuppressed(true);
  }

  private boolean isCurrent() {
    return equals(running);
  }

  /** Returns the time until the next round. */
  private static long checkAll() {
    long sleep = LONGEST_SLEEP;
    for (Watchdog watchdog : WATCHDOGS) {
      watchdog.check();
      sleep = Math.min(sleep, watchdog.interval());
    }
    Log.reportSuppressed(false);
    return sleep;
  }
}
