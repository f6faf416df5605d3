package io.nm4j;

/** The peer was reached, but has no such service, or that service's backlog is full. */
public final class ConnectionRefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** For a test that stands in for nm4j. */
  public ConnectionRefusedException(String message) {
    super(message);
  }
}
