package io.nm4j.core.progress;

import io.nm4j.core.log.Log;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Blocks in one kind of wait, on request, while the thread that drives the engine sleeps in
 * another. It starts when it is first needed. For that sleeping thread.
 */
final class WaitThread {
  private static final Log NO_THREAD = Log.warning();
  private static final long RETRY_INTERVAL = 1_000_000_000;

  private final String name;
  private final Runnable wait;
  private final Runnable afterWait;
  private volatile boolean requested;
  private volatile boolean closed;
  private @Nullable Thread thread;
  private long lastAttempt = System.nanoTime() - RETRY_INTERVAL;

  WaitThread(String name, Runnable wait, Runnable afterWait) {
    this.name = name;
    this.wait = wait;
    this.afterWait = afterWait;
  }

  /** Starts the thread if need be. False if the system has none to give just now. */
  boolean isAvailable() {
    if (thread == null && System.nanoTime() - lastAttempt >= RETRY_INTERVAL) {
      lastAttempt = System.nanoTime();
      try {
        Thread fresh = new Thread(null, this::run, name, 0, false);
        fresh.setDaemon(true);
        fresh.setContextClassLoader(null);
        fresh.start();
        thread = fresh;
      } catch (OutOfMemoryError noThread) {
        NO_THREAD.log(
            "cannot start the thread {}, so the node polls each millisecond: {}", name, noThread);
      }
    }
    return thread != null;
  }

  /** Has it wait once, unless it is waiting already. */
  void request() {
    if (!requested) {
      requested = true;
      LockSupport.unpark(thread);
    }
  }

  /** Ends the thread. {@code endWait} makes its wait return, now or when it next begins. */
  void close(Runnable endWait) {
    closed = true;
    endWait.run();
    LockSupport.unpark(thread);
    Thread.interrupted();
    try {
      if (thread != null) {
        thread.join();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    while (!closed) {
      // A stray interrupt would otherwise end every wait at once.
      Thread.interrupted();
      if (!requested) {
        LockSupport.park(this);
        continue;
      }
      try {
        wait.run();
      } catch (RuntimeException | OutOfMemoryError e) {
        // The engine's own poll meets a lasting failure too, and reports it.
      }
      requested = false;
      afterWait.run();
    }
  }
}
