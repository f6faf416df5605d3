package io.nm4j.ibverbs;

import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.PendingLink;
import io.nm4j.udconnect.connect.Dialler;

/**
 * The link that a dial returns. Which connection it stands for is known only when the handshake
 * ends, because the peer's dial may take the place of ours. Owned by the engine.
 */
final class Dial extends PendingLink implements Dialler<RcLink> {
  private final LinkListener listener;
  private Runnable onGiveUp = () -> {};
  private boolean closed;

  Dial(LinkListener listener) {
    this.listener = listener;
  }

  /** Says what to do if the engine closes this link before it is connected. */
  void onGiveUp(Runnable action) {
    onGiveUp = action;
  }

  @Override
  public void connected(RcLink end) {
    standFor(end);
    end.show(listener);
    listener.connected();
  }

  @Override
  public void failed(String reason) {
    if (!closed) {
      listener.lost(reason);
    }
  }

  @Override
  protected void giveUp() {
    if (!closed) {
      closed = true;
      onGiveUp.run();
    }
  }
}
