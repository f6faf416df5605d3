package io.nm4j.ibverbs;

import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.PendingLink;
import io.nm4j.udconnect.connect.ConnectListener;

/**
 * An outgoing connect. Its {@link RcLink} is known only when the handshake ends, because a
 * simultaneous connect from the peer may replace ours. Owned by the engine.
 */
final class PendingRcLink extends PendingLink implements ConnectListener<RcLink> {
  private final LinkListener listener;
  private Runnable onCancel = () -> {};
  private boolean closed;

  PendingRcLink(LinkListener listener) {
    this.listener = listener;
  }

  /** Sets what runs if the engine closes this link before it is connected. */
  void onCancel(Runnable action) {
    onCancel = action;
  }

  @Override
  public void connected(RcLink end) {
    setEstablished(end);
    end.activate(listener);
    listener.connected();
  }

  @Override
  public void failed(String reason) {
    if (!closed) {
      listener.failed(reason, 0);
    }
  }

  @Override
  public void peerGone(String reason) {
    if (!closed) {
      listener.lost(reason);
    }
  }

  @Override
  protected void cancelConnect() {
    if (!closed) {
      closed = true;
      onCancel.run();
    }
  }
}
