package io.nm4j.ranks;

/**
 * A collective failed for a reason other than a rank leaving the job: the ranks disagreed on the
 * call, or one of them cancelled it or threw. The message says which.
 */
public final class CollectiveException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** For a test that stands in for nm4j. */
  public CollectiveException(String message) {
    super(message);
  }
}
