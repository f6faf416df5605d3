package io.nm4j.verbs;

import org.jspecify.annotations.Nullable;

/** Tells a sleeping thread that an armed completion queue has a new entry. */
public interface CompletionChannel extends Resource {
  /** A descriptor that is readable while {@link #nextEvent} has something. Do not read it. */
  int descriptor();

  /**
   * Takes and acknowledges the oldest notification, or returns null at once. The queue is no longer
   * armed, and may be empty.
   */
  @Nullable CompletionQueue nextEvent();
}
