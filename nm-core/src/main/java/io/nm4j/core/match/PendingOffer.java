package io.nm4j.core.match;

/** A message that is still with its sender, as the matcher sees it. Owned by the engine. */
public interface PendingOffer {
  long length();

  /** Whether a receive is being filled with it, or has demand for it. */
  boolean isWanted();

  /** Moves on for the oldest receive with demand. Returns false if both now have to wait. */
  boolean offerTo(PostedReceive receive);

  /** The receive that it was filling is over, so it starts again for the next one. */
  void targetWithdrawn(PostedReceive receive);
}
