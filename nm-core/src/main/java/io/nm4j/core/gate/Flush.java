package io.nm4j.core.gate;

import io.nm4j.core.failure.Failure;
import org.jspecify.annotations.Nullable;

/** A wait until the peer's node holds every send that has completed on a gate. */
public abstract class Flush {
  long target;

  protected Flush() {}

  /** The wait is over; null means that it succeeded. Runs in the engine, and must not throw. */
  protected abstract void finished(@Nullable Failure failure);
}
