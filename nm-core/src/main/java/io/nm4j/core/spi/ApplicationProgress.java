package io.nm4j.core.spi;

import org.jspecify.annotations.Nullable;

/**
 * Lets a thread of the application take the place of the progress thread. The first thread to poll
 * is in the loop from then on, except while it sleeps.
 */
public interface ApplicationProgress {
  /**
   * Runs cycles until one finds work, or for {@code maxWaitNanos}. It spins and then sleeps as the
   * progress thread would.
   *
   * @return a count of the work done
   */
  int poll(long maxWaitNanos);

  /** The thread that polls, once one has. Any thread. */
  @Nullable Thread thread();
}
