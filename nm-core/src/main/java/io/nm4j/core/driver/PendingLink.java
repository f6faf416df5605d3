package io.nm4j.core.driver;

import org.jspecify.annotations.Nullable;

/**
 * The result of a {@linkplain Route#dial dial}: refuses claims until it is connected, and then
 * delegates. A gate uses the {@link #established} link directly. Owned by the engine.
 */
public abstract class PendingLink implements Link {
  private @Nullable Link link;

  protected PendingLink() {}

  /** Sets the connected link, which takes over this one's resources. */
  protected final void setEstablished(Link established) {
    link = established;
  }

  /** Cancels an unfinished connect and frees its resources. May be called twice. */
  protected abstract void cancelConnect();

  @Override
  public final Link established() {
    return link == null ? this : link;
  }

  @Override
  public final boolean claim(int minimum, BufferClaim claim) {
    return link != null && link.claim(minimum, claim);
  }

  @Override
  public final void send(int length, boolean more) {
    if (link != null) {
      link.send(length, more);
    }
  }

  @Override
  public final LinkCapabilities capabilities() {
    return link == null ? LinkCapabilities.PACKETS_ONLY : link.capabilities();
  }

  @Override
  public final String remoteAddress() {
    return link == null ? "" : link.remoteAddress();
  }

  @Override
  public final LinkPeer peer() {
    return link == null ? LinkPeer.UNKNOWN : link.peer();
  }

  @Override
  public final void close() {
    if (link != null) {
      link.close();
    } else {
      cancelConnect();
    }
  }
}
