package io.nm4j;

/** One operation went past a limit, which the message names. Nothing else is affected. */
public final class LimitExceededException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  /** For a test that stands in for nm4j. */
  public LimitExceededException(String message) {
    super(message);
  }
}
