package io.nm4j;

/**
 * An operation cannot finish because its connection, gate or node was closed, on this side or by
 * the peer.
 */
public final class GateClosedException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  /** For a test that stands in for nm4j. */
  public GateClosedException(String message) {
    super(message);
  }
}
