package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import org.jspecify.annotations.Nullable;

/** A message that is still with its sender, as the matcher sees it. Owned by the engine. */
public abstract class PendingOffer {
  final IntrusiveList.Entry<PendingOffer> inStream = new IntrusiveList.Entry<>(this);

  protected PendingOffer() {}

  /** The offer behind this one on its tag. */
  public final @Nullable PendingOffer next() {
    IntrusiveList.Entry<PendingOffer> next = inStream.next();
    return next == null ? null : next.member();
  }

  protected abstract long length();

  /** Whether a receive is being filled with it, or has demand for it. */
  protected abstract boolean isWanted();

  /** Whether it is moving into the target of a receive. */
  protected abstract boolean isFillingTarget();

  /** Moves on for the oldest receive with demand. Returns false if both now have to wait. */
  protected abstract boolean offerTo(PostedReceive receive);

  /** The receive that it was filling is over, so it starts again for the next one. */
  protected abstract void targetWithdrawn(PostedReceive receive);
}
