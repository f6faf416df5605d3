package io.nm4j.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.SocketChannel;
import io.nm4j.Connection;
import java.io.IOException;

/**
 * Both directions of a channel. It orders their events: the bytes that have arrived, then a failed
 * write, and then the end of the input. Owned by the event loop.
 */
final class ChannelStreams {
  final ChannelReader reader;
  final ChannelWriter writer;

  private final SocketChannel channel;
  private final LoopNode node;
  private final LoopNode.Task task;
  private final Runnable flush;
  private volatile boolean inputShutdown;
  private boolean failureReported;
  private boolean endReported;

  /** {@code flush} writes what the pipeline has flushed, and nothing that it has not. */
  ChannelStreams(SocketChannel channel, LoopNode node, Runnable flush) {
    this.channel = channel;
    this.node = node;
    this.flush = flush;
    task = node.newTask(this::fireEvents);
    reader = new ChannelReader(channel, task);
    writer = new ChannelWriter(node, task);
  }

  void start(Connection connection) {
    reader.start(connection);
    writer.start(connection);
  }

  /** Fires the events that were held back while the channel was not registered. */
  void resume() {
    task.schedule();
  }

  /** Any thread. */
  boolean isInputShutdown() {
    return inputShutdown;
  }

  void shutdownInput() {
    inputShutdown = true;
    reader.discard();
    task.schedule();
  }

  void shutdownOutput() {
    writer.finish(
        connection -> {
          var _ = connection.closeOutbound();
        });
  }

  void close(boolean reset) {
    reader.discard();
    writer.finish(reset ? connection -> connection.abort("SO_LINGER is 0") : Connection::close);
    // The process may exit as soon as the close has completed, and the peer should see it first.
    node.catchUp();
  }

  void write(ChannelOutboundBuffer out) throws Exception {
    node.catchUpIfStale();
    writer.write(out, channel.config().getWriteSpinCount());
    Throwable failure = writer.failure();
    if (failure == null) {
      return;
    }
    if (SocketExceptions.isEndOfConnection(failure) && !reader.isAtEnd()) {
      reader.drain();
    } else {
      if (channel.config().isAutoClose()) {
        // Netty closes the channel for this, and its readers must not take that for a clean end.
        reportFailure();
      }
      throw SocketExceptions.ofTransfer(failure) instanceof IOException known
          ? known
          : new IOException(failure);
    }
  }

  private void fireEvents() {
    if (channel.isActive() && channel.isRegistered()) {
      reader.deliver();
      flush.run();
      if (reader.isAtEnd() && !endReported && channel.isActive()) {
        endReported = true;
        endInput();
      }
    }
  }

  private void reportFailure() {
    Throwable failure = reader.failure();
    if (failure != null && !failureReported) {
      failureReported = true;
      channel.pipeline().fireExceptionCaught(SocketExceptions.ofTransfer(failure));
    }
  }

  private void endInput() {
    ChannelPipeline pipeline = channel.pipeline();
    reportFailure();
    if (!channel.isActive()) {
      return;
    }
    if (inputShutdown) {
      pipeline.fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    } else if (channel.config().isAllowHalfClosure()) {
      inputShutdown = true;
      pipeline.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
      pipeline.fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
    } else {
      channel.unsafe().close(channel.unsafe().voidPromise());
    }
  }
}
