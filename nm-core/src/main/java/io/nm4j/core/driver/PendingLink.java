package io.nm4j.core.driver;

import org.jspecify.annotations.Nullable;

/**
 * What a {@linkplain Route#dial dial} returns before there is a link: it is busy until it is told
 * which one it stands for. A gate takes that {@link #established} link, so its packets do not pass
 * through here. Owned by the engine.
 */
public abstract class PendingLink implements Link {
  private @Nullable Link link;

  protected PendingLink() {}

  /** Hands over to the real link, which owns from now on whatever the dial held. */
  protected final void standFor(Link established) {
    link = established;
  }

  /** Stops a dial that has no link yet, and frees what it holds. May be called twice. */
  protected abstract void giveUp();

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
  public final void close() {
    if (link != null) {
      link.close();
    } else {
      giveUp();
    }
  }
}
