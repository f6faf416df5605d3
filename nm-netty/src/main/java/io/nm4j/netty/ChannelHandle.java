package io.nm4j.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Ties an nm4j channel to one event loop, for as long as it lives. Owned by that loop. */
final class ChannelHandle implements IoHandle {
  private final Channel channel;
  private volatile @Nullable EventLoop home;
  private @Nullable IoRegistration registration;
  private @Nullable LoopNode node;

  ChannelHandle(Channel channel) {
    this.channel = channel;
  }

  /** A connection belongs to its loop's node, so a channel cannot move to another. Any thread. */
  boolean isCompatible(EventLoop loop) {
    return loop instanceof IoEventLoop io
        && io.isCompatible(ChannelHandle.class)
        && (home == null || home == loop);
  }

  /** Registers with the channel's loop, and then runs a step that must complete the promise. */
  void register(ChannelPromise promise, Runnable then) {
    home = channel.eventLoop();
    var registered = ((IoEventLoop) channel.eventLoop()).register(this);
    var _ =
        registered.addListener(
            _ -> {
              if (registered.isSuccess()) {
                registration = registered.getNow();
                node = registration.attachment();
                then.run();
              } else {
                promise.setFailure(registered.cause());
              }
            });
  }

  /** Tells the pipeline why the channel is about to close, so that it does not see a clean end. */
  void report(Throwable cause) {
    if (channel.isOpen() && channel.isRegistered()) {
      channel.pipeline().fireExceptionCaught(cause);
    }
  }

  void deregister() {
    if (registration != null) {
      registration.cancel();
      registration = null;
    }
  }

  /** Only once it has been registered. */
  LoopNode node() {
    return Objects.requireNonNull(node);
  }

  @Override
  public void handle(IoRegistration registration, IoEvent event) {
    throw new UnsupportedOperationException("an nm4j channel gets its events from its connection");
  }

  @Override
  public void close() {
    channel.unsafe().close(channel.unsafe().voidPromise());
  }
}
