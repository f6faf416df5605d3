package io.nm4j.udconnect.connect;

/** This context cannot create or connect a queue pair. The message is for our own user. */
public final class RefusedException extends Exception {
  private static final long serialVersionUID = 1;

  private final Rejection rejection;

  public RefusedException(Rejection rejection, String message) {
    super(message);
    this.rejection = rejection;
  }

  /** What the peer is told. */
  Rejection rejection() {
    return rejection;
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
