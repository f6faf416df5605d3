package io.nm4j.ibverbs;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.Room;
import io.nm4j.udconnect.connect.Dialler;
import org.jspecify.annotations.Nullable;

/**
 * The link that a dial returns. Which connection it stands for is known only when the handshake
 * ends, because the peer's dial may take the place of ours. Owned by the engine.
 */
final class Dial implements Link, Dialler<RcLink> {
  private final LinkListener listener;
  private @Nullable Runnable giveUp;
  private @Nullable RcLink link;
  private boolean closed;

  Dial(LinkListener listener) {
    this.listener = listener;
  }

  /** Says what to do if the engine closes this link before it is connected. */
  void onGiveUp(Runnable action) {
    giveUp = action;
  }

  @Override
  public void connected(RcLink end) {
    link = end;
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
  public boolean claim(int minimum, Room room) {
    return link != null && link.claim(minimum, room);
  }

  @Override
  public void send(int length, boolean more) {
    if (link != null) {
      link.send(length, more);
    }
  }

  @Override
  public @Nullable Rdma rdma() {
    return link == null ? null : link.rdma();
  }

  @Override
  public void close() {
    if (link != null) {
      link.close();
    } else if (giveUp != null && !closed) {
      giveUp.run();
    }
    closed = true;
  }
}
