package io.nm4j;

/**
 * A rail failed while it carried an atomic operation, which was applied once or not at all. The
 * operation can no longer take effect and the gate is still open, so a read shows the word as it
 * stays.
 */
public final class AtomicOutcomeUnknownException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** For a test that stands in for nm4j. */
  public AtomicOutcomeUnknownException(String message) {
    super(message);
  }
}
