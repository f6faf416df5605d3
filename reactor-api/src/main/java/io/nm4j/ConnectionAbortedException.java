package io.nm4j;

/**
 * A connection was ended with {@link Connection#abort}, on this side or by the peer. The message
 * ends with the reason that was given, in which control characters are escaped.
 */
public final class ConnectionAbortedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** For a test that stands in for nm4j. */
  public ConnectionAbortedException(String message) {
    super(message);
  }
}
