package io.nm4j.core.driver;

/** A driver cannot start, or cannot reach a peer. The message tells a user why, and the remedy. */
public final class UnusableException extends Exception {
  private static final long serialVersionUID = 1;

  public UnusableException(String reason) {
    super(reason);
  }

  public UnusableException(String reason, Throwable cause) {
    super(reason, cause);
  }
}
