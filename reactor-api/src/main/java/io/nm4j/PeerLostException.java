package io.nm4j;

import org.jspecify.annotations.Nullable;

/**
 * A gate failed: its peer died, could not be reached, was cut off for {@code peer.timeout}, or
 * broke the protocol. The message says which.
 */
public final class PeerLostException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Whether the peer is alive. */
  private final boolean refusal;

  /** For a test that stands in for nm4j. */
  public PeerLostException(String message) {
    this(message, null, false);
  }

  /** The same, with a cause. */
  public PeerLostException(String message, @Nullable Throwable cause) {
    this(message, cause, false);
  }

  /** The same, with the value of {@link #isRefusal}. */
  public PeerLostException(String message, @Nullable Throwable cause, boolean refusal) {
    super(message, cause);
    this.refusal = refusal;
  }

  /** One that can be shared: it has no stack trace, and nothing can be added to it. */
  PeerLostException() {
    super("the gate or its node failed, and the heap is full", null, false, false);
    refusal = false;
  }

  /**
   * Whether the peer answered, and one node turned the other away: for a wrong secret, token or
   * certificate, for want of TLS, or at {@code gate.limit}. Otherwise it is dead or out of reach.
   */
  public boolean isRefusal() {
    return refusal;
  }
}
