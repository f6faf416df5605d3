package io.nm4j.rsocket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.nm4j.Connection;
import io.nm4j.core.log.Log;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.flow.Signals;
import io.rsocket.DuplexConnection;
import io.rsocket.RSocketErrorException;
import io.rsocket.exceptions.ConnectionErrorException;
import io.rsocket.frame.ErrorFrameCodec;
import java.net.SocketAddress;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * Carries one RSocket frame in each message of a connection. Its public methods are for any thread;
 * its state belongs to the engine.
 *
 * <p>RSocket drops its streams when {@link #onClose} signals, so the signal waits until received
 * frames are delivered and, after a dispose, until queued frames are sent. Each wait is limited by
 * {@code peer.timeout}.
 */
final class FrameConnection implements DuplexConnection {
  private static final Log OVERFLOW = Log.warning();
  private static final Log SEND_FAILED = Log.debug();

  private final Connection connection;
  private final NodeEngine engine;
  private final EngineExecutor executor;
  private final TransportOptions options;
  private final InboundFrames inbound;
  private final OutboundFrames outbound;
  private final Sinks.Empty<Void> closed = Sinks.empty();
  private final AtomicBoolean disposed = new AtomicBoolean();
  private @Nullable Runnable cancelDeadline;
  private @Nullable Throwable failure;
  private boolean finished;

  private FrameConnection(Connection connection, NodeEngine engine, TransportOptions options) {
    this.connection = connection;
    this.engine = engine;
    executor = engine.executor();
    this.options = options;
    DemandPacer pacer = new DemandPacer(options, executor::execute, this::inject);
    inbound = new InboundFrames(connection.inbound(), pacer, this::finish, this::dispose);
    outbound = new OutboundFrames(engine, pacer, options.maxQueuedBytes);
  }

  static FrameConnection start(
      Connection connection, NodeEngine engine, TransportOptions options, Context context) {
    FrameConnection frames = new FrameConnection(connection, engine, options);
    connection.send(frames.outbound).subscribe(null, frames::sendFailed, frames::finish, context);
    return frames;
  }

  /** As {@link #dispose}, but the queued frames may take any time until that is called too. */
  void closeWhenSent() {
    if (!disposed.getAndSet(true)) {
      executor.execute(() -> outbound.complete(null));
    }
  }

  Mono<Void> onDrain() {
    return connection.onDrain();
  }

  @Override
  public void sendFrame(int streamId, ByteBuf frame) {
    byte[] bytes = copyAndRelease(frame);
    if (!disposed.get() && !outbound.offer(streamId == 0, bytes)) {
      overflow(bytes.length);
    }
  }

  @Override
  public void sendErrorAndClose(RSocketErrorException error) {
    close(encode(error));
  }

  @Override
  public Flux<ByteBuf> receive() {
    return inbound;
  }

  @Override
  public ByteBufAllocator alloc() {
    return options.allocator;
  }

  @Override
  public SocketAddress remoteAddress() {
    return connection
        .remoteAddress()
        .<SocketAddress>map(address -> address)
        .orElseGet(() -> new PeerAddress(connection.toString()));
  }

  @Override
  public Mono<Void> onClose() {
    return Signals.isolate(closed.asMono());
  }

  @Override
  public void dispose() {
    close(null);
  }

  @Override
  public boolean isDisposed() {
    return disposed.get();
  }

  @Override
  public String toString() {
    return "RSocket on " + connection;
  }

  /**
   * Copies a frame and releases it. Reference counts then never cross a thread or wait in a queue,
   * and a frame's parts are gathered in the same pass.
   */
  private static byte[] copyAndRelease(ByteBuf frame) {
    try {
      byte[] bytes = new byte[frame.readableBytes()];
      frame.getBytes(frame.readerIndex(), bytes);
      return bytes;
    } finally {
      frame.release();
    }
  }

  private byte[] encode(RSocketErrorException error) {
    return copyAndRelease(ErrorFrameCodec.encode(options.allocator, 0, error));
  }

  private void inject(byte[] frame) {
    inbound.inject(frame);
  }

  private void close(byte @Nullable [] lastFrame) {
    if (!disposed.getAndSet(true)) {
      executor.execute(() -> sendLast(lastFrame));
    } else {
      executor.execute(this::setDeadline);
    }
  }

  private void overflow(int length) {
    if (disposed.getAndSet(true)) {
      return;
    }
    ConnectionErrorException error =
        new ConnectionErrorException(
            ("a frame of %d bytes does not fit in the outbound queue, whose maxQueuedBytes is %d;"
                    + " limit the requests in flight, or raise it in TransportOptions")
                .formatted(length, options.maxQueuedBytes));
    OVERFLOW.log("closing {}: {}", this, error.getMessage());
    executor.execute(
        () -> {
          failure = error;
          outbound.discard();
          sendLast(encode(error));
        });
  }

  private void sendLast(byte @Nullable [] lastFrame) {
    setDeadline();
    outbound.complete(lastFrame);
  }

  /** The connection has ended, so its inbound flux ends once it has been drained. */
  private void sendFailed(Throwable why) {
    SEND_FAILED.log("{} can send no more: {}", this, why);
    executor.execute(
        () -> {
          if (disposed.getAndSet(true) || !inbound.hasSubscriber()) {
            finish();
          } else {
            setDeadline();
          }
        });
  }

  private void setDeadline() {
    if (cancelDeadline == null && !finished) {
      cancelDeadline = executor.schedule(engine.peerTimeout().toNanos(), this::finish);
    }
  }

  private void finish() {
    disposed.set(true);
    executor.execute(
        () -> {
          if (finished) {
            return;
          }
          finished = true;
          if (cancelDeadline != null) {
            cancelDeadline.run();
          }
          connection.close();
          outbound.cancel();
          var _ = failure == null ? closed.tryEmitEmpty() : closed.tryEmitError(failure);
        });
  }
}
