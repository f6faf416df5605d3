package io.nm4j;

import org.jspecify.annotations.Nullable;

/**
 * A gate failed: its peer died, could not be reached, was cut off for {@code peer.timeout}, or
 * broke the protocol. The message says which.
 */
public final class PeerLostException extends RuntimeException {
  private static final long serialVersionUID = 1;

  PeerLostException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** One that can be shared: it has no stack trace, and nothing can be added to it. */
  PeerLostException(String message) {
    super(message, null, false, false);
  }
}
