package io.nm4j.core.spi;

import java.util.function.BooleanSupplier;

/** Lets a thread that waits for one operation drive the engine itself. Safe for any thread. */
public interface CallerProgress {
  /** Tries to take the loop for the calling thread, which must then call {@link #giveBack}. */
  boolean borrow();

  /**
   * Drives a borrowed loop until {@code done}, until the progress thread is needed, or for {@code
   * timeoutNanos} at most.
   */
  void pollUntil(BooleanSupplier done, long timeoutNanos);

  void giveBack();
}
