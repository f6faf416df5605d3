package io.nm4j.core.driver;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;

/**
 * Runs work that is too slow for the engine, on daemon threads that end as soon as none is left. A
 * shared pool's threads would outlive the node and keep the application's class loader, and a
 * {@code ThreadPoolExecutor} would make the engine wait for its locks. Safe for any thread.
 */
public final class TransientThreads implements Executor {
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final String name;
  private final int maxThreads;
  private final Semaphore unstarted;

  public TransientThreads(String name, int maxThreads) {
    this.name = name;
    this.maxThreads = maxThreads;
    unstarted = new Semaphore(maxThreads);
  }

  /**
   * Runs a task, which must not throw.
   *
   * @throws RejectedExecutionException if no thread is running and the system refuses one
   */
  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    if (!unstarted.tryAcquire()) {
      return;
    }
    try {
      Thread.ofPlatform()
          .name(name)
          .daemon()
          .inheritInheritableThreadLocals(false)
          .start(this::drain);
    } catch (OutOfMemoryError noThread) {
      unstarted.release();
      if (unstarted.availablePermits() == maxThreads && tasks.remove(task)) {
        throw new RejectedExecutionException("cannot start the thread " + name, noThread);
      }
    }
  }

  private void drain() {
    do {
      try {
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
          task.run();
        }
      } finally {
        unstarted.release();
      }
      // A task that was added just before the release started no thread.
    } while (!tasks.isEmpty() && unstarted.tryAcquire());
  }
}
