package io.nm4j.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.nm4j.Connection;
import io.nm4j.MessageView;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/**
 * A channel's inbound bytes. Each is copied once, from where the driver has it into a buffer of the
 * channel's allocator. It reads ahead of the pipeline by up to {@code SO_RCVBUF}; beyond that,
 * messages wait in the engine and use up the sender's credit. Owned by the event loop.
 */
@SuppressWarnings("deprecation") // The type that Netty's own interface returns.
final class ChannelReader implements CoreSubscriber<Boolean> {
  /** While one unit is always left, asking for another needs no turn of the engine. */
  private static final int DEMAND = 2;

  private final SocketChannel channel;
  private final SocketChannelConfig config;
  private final LoopNode.Task onEvent;
  private final ArrayDeque<ByteBuf> buffers = new ArrayDeque<>(2);
  private @Nullable Subscription subscription;
  private @Nullable Throwable failure;
  private long bufferedBytes;
  private int withheldDemand;
  private boolean ended;
  private boolean discarding;

  /** Whether the pipeline has called {@code read()} since it was last given a buffer. */
  private boolean readPending;

  private boolean reading;

  /** Whether all that is left goes to the pipeline unasked. */
  private boolean draining;

  ChannelReader(SocketChannel channel, LoopNode.Task onEvent) {
    this.channel = channel;
    this.onEvent = onEvent;
    config = channel.config();
  }

  void start(Connection connection) {
    connection.receive(this::copy).subscribe(this);
  }

  void beginRead() {
    readPending = reading = true;
    if (!buffers.isEmpty()) {
      onEvent.schedule();
    }
  }

  /** It may have been set again, since another thread cleared it. */
  void autoReadCleared() {
    if (!config.isAutoRead()) {
      readPending = reading = false;
    }
  }

  /** The channel is about to fail, and what the peer sent before must not be lost with it. */
  void drain() {
    draining = true;
    onEvent.schedule();
  }

  /** Drops what has come and what will. It goes on receiving, so that the peer's writes end. */
  void discard() {
    discarding = true;
    for (ByteBuf buffer; (buffer = buffers.poll()) != null; ) {
      buffer.release();
    }
    bufferedBytes = 0;
    restoreDemand();
  }

  /** Whether the pipeline has been given all that it will get. */
  boolean isAtEnd() {
    return (ended || discarding) && buffers.isEmpty();
  }

  /** Why the bytes ended, unless they ended in order. */
  @Nullable Throwable failure() {
    return discarding ? null : failure;
  }

  /** Passes buffers to the pipeline, for as long as the channel's receive allocator allows. */
  void deliver() {
    if (buffers.isEmpty() || !(reading || draining)) {
      return;
    }
    RecvByteBufAllocator.Handle handle = channel.unsafe().recvBufAllocHandle();
    handle.reset(config);
    do {
      ByteBuf buffer = buffers.remove();
      bufferedBytes -= buffer.readableBytes();
      // Only the last buffer has room because the bytes ran out.
      handle.attemptedBytesRead(
          buffer.readableBytes() + (buffers.isEmpty() ? buffer.writableBytes() : 0));
      handle.lastBytesRead(buffer.readableBytes());
      handle.incMessagesRead(1);
      readPending = false;
      channel.pipeline().fireChannelRead(buffer);
    } while (!buffers.isEmpty() && handle.continueReading());
    handle.readComplete();
    channel.pipeline().fireChannelReadComplete();
    reading = readPending || config.isAutoRead();
    restoreDemand();
    if (!buffers.isEmpty() && (reading || draining)) {
      onEvent.schedule();
    }
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    this.subscription = subscription;
    subscription.request(DEMAND);
  }

  @Override
  public void onNext(Boolean copied) {
    withheldDemand++;
    restoreDemand();
    if (reading || draining) {
      onEvent.schedule();
    }
  }

  @Override
  public void onError(Throwable cause) {
    failure = cause;
    onComplete();
  }

  @Override
  public void onComplete() {
    ended = true;
    onEvent.schedule();
  }

  private void restoreDemand() {
    if (withheldDemand > 0
        && subscription != null
        && bufferedBytes < config.getReceiveBufferSize()) {
      subscription.request(withheldDemand);
      withheldDemand = 0;
    }
  }

  private Boolean copy(MessageView message) {
    int length = discarding ? 0 : message.length();
    for (int at = 0; at < length; ) {
      ByteBuf buffer = writableBuffer(length - at);
      int count = Math.min(length - at, buffer.writableBytes());
      int index = buffer.writerIndex();
      if (buffer.nioBufferCount() == 1) {
        message.copyTo(
            at, MemorySegment.ofBuffer(buffer.internalNioBuffer(index, count)), 0, count);
      } else {
        buffer.setBytes(index, message.toByteArray(), at, count);
      }
      buffer.writerIndex(index + count);
      bufferedBytes += count;
      at += count;
    }
    return true;
  }

  /**
   * A message that fits a buffer is not split between two. Messages end where the peer's writes do,
   * so a decoder then has no partial frame to join with the next buffer, which would be a copy.
   */
  private ByteBuf writableBuffer(int wanted) {
    ByteBuf last = buffers.peekLast();
    if (last == null || !last.isWritable(wanted <= last.capacity() ? wanted : 1)) {
      last = channel.unsafe().recvBufAllocHandle().allocate(config.getAllocator());
      buffers.add(last);
      last.ensureWritable(1);
    }
    return last;
  }
}
