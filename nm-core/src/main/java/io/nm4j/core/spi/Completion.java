package io.nm4j.core.spi;

import org.jspecify.annotations.Nullable;

/** The end of a send or a flush. */
public interface Completion {
  /** Null means success. Called once at most, never after a cancel, and must not throw. */
  void finished(@Nullable Failure failure);
}
