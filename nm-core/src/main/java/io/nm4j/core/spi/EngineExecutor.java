package io.nm4j.core.spi;

/**
 * Runs code on the engine. One thread at a time is "in the loop" and owns all engine state, so
 * state that only such code touches needs no lock. Tasks must not throw or block.
 */
public interface EngineExecutor {
  /** Whether the calling thread is driving the engine, as it is in a callback. Any thread. */
  boolean inLoop();

  /** Whether the caller is in the loop, and no submitted task is waiting. Any thread. */
  boolean isNext();

  /** Runs a task in the loop, after earlier ones and never inside this call. Any thread. */
  void execute(Runnable task);

  /**
   * Runs a task on the progress thread, never on a thread in {@code block()}. Any thread. Once the
   * engine has stopped, the submitting threads run the tasks, so that each is still run.
   */
  void submit(Runnable task);

  /** Runs a task later in this cycle, or in the next. In the loop. */
  void defer(Runnable task);

  /**
   * Runs a task after a delay, unless the node closes first. In the loop.
   *
   * @return cancels it, in the loop
   */
  Runnable schedule(long delayNanos, Runnable task);

  /**
   * Counts a brief operation that will signal a subscriber. While any is open, only the progress
   * thread drives the engine. In the loop.
   */
  void operationOpened();

  void operationClosed();

  /** The signal that a borrowing thread waits for has been given. In the loop. */
  void borrowerServed();
}
