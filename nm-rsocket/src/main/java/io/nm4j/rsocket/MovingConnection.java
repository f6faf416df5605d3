package io.nm4j.rsocket;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.flow.Signals;
import io.rsocket.DuplexConnection;
import io.rsocket.RSocketErrorException;
import io.rsocket.exceptions.CanceledException;
import io.rsocket.exceptions.ConnectionErrorException;
import io.rsocket.frame.ErrorFrameCodec;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;
import reactor.util.retry.Retry;

/**
 * A client's connection that moves to another server when its own drains. It repeats the SETUP
 * there, and sends new streams there. Streams that are under way stay, and the old connection
 * closes after the last. RSocket sees one connection. Safe for any thread.
 *
 * <p>A session that is resumable or leased has state in its server, so it does not move.
 */
final class MovingConnection implements DuplexConnection {
  /** How many times {@code peer.timeout} new requests wait for another server. */
  private static final int PATIENCE = 3;

  private static final Retry RETRY =
      Retry.backoff(Long.MAX_VALUE, Duration.ofMillis(10)).maxBackoff(Duration.ofMillis(250));

  /** Two servers may give their own requests the same id, so RSocket may know it by another. */
  private record Stream(Server server, int id, int serverId, boolean ours, StreamState state) {}

  private final Mono<FrameConnection> connector;
  private final NodeEngine engine;
  private final TransportOptions options;
  private final SocketAddress firstAddress;
  private final Sinks.Empty<Void> closed = Sinks.empty();
  private final Disposable.Swap moving = Disposables.swap();

  /** Keeps the error that ends {@link #receive}, since its subscriber may come after the close. */
  private final Sinks.Empty<Void> readEnded = Sinks.empty();

  // Guarded by this.
  private final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
  private final List<Server> servers = new ArrayList<>();
  private byte @Nullable [] setup;
  private boolean drainAsked;

  private volatile Server current;
  private volatile @Nullable CoreSubscriber<? super ByteBuf> reader;
  private volatile boolean unbounded;

  /** Whether the session cannot move, so that frames pass untouched. */
  private volatile boolean pinned;

  MovingConnection(
      FrameConnection first,
      Mono<FrameConnection> connector,
      NodeEngine engine,
      TransportOptions options) {
    this.connector = connector;
    this.engine = engine;
    this.options = options;
    firstAddress = first.remoteAddress();
    current = new Server();
    servers.add(current);
    current.attach(first);
  }

  @Override
  public void sendFrame(int streamId, ByteBuf frame) {
    if (pinned) {
      current.send(streamId, frame);
      return;
    }
    byte[] header = FrameHeader.of(frame);
    int type = FrameHeader.type(header);
    if (streamId == 0) {
      sendOnStreamZero(header, frame);
      return;
    }
    Stream stream;
    synchronized (this) {
      stream =
          FrameHeader.isRequest(type)
              ? open(current, streamId, streamId, true, type)
              : streams.get(streamId);
    }
    if (stream == null) {
      frame.release(); // It has ended.
      return;
    }
    if (stream.serverId != streamId) {
      frame.setInt(frame.readerIndex(), stream.serverId);
    }
    stream.server.send(stream.serverId, frame);
    // Only now, so that its connection cannot close before the frame is queued.
    follow(stream, header, stream.ours);
  }

  @Override
  public void sendErrorAndClose(RSocketErrorException error) {
    closeAll(frames -> frames.sendErrorAndClose(error));
  }

  @Override
  public Flux<ByteBuf> receive() {
    return Flux.from(
        subscriber -> {
          if (reader != null) {
            Operators.error(
                subscriber, new IllegalStateException("frames have only one subscriber"));
            return;
          }
          reader = Operators.toCoreSubscriber(subscriber);
          Server first = current;
          subscriber.onSubscribe(
              new Subscription() {
                @Override
                public void request(long count) {
                  unbounded |= count == Long.MAX_VALUE;
                  first.demand.request(count);
                  moveIfAsked();
                }

                @Override
                public void cancel() {
                  dispose();
                }
              });
          first.read();
          engine.executor().execute(() -> readEnded.asMono().subscribe(null, subscriber::onError));
        });
  }

  @Override
  public ByteBufAllocator alloc() {
    return options.allocator;
  }

  @Override
  public SocketAddress remoteAddress() {
    FrameConnection frames = current.frames;
    return frames != null ? frames.remoteAddress() : firstAddress;
  }

  @Override
  public Mono<Void> onClose() {
    return Signals.isolate(closed.asMono());
  }

  @Override
  public void dispose() {
    closeAll(FrameConnection::dispose);
  }

  @Override
  public boolean isDisposed() {
    FrameConnection frames = current.frames;
    return moving.isDisposed() || (frames != null && frames.isDisposed());
  }

  private void sendOnStreamZero(byte[] header, ByteBuf frame) {
    int type = FrameHeader.type(header);
    List<Server> draining = List.of();
    synchronized (this) {
      if (type == FrameHeader.RESUME
          || (type == FrameHeader.SETUP
              && FrameHeader.has(header, FrameHeader.RESUMABLE | FrameHeader.LEASED))) {
        pinned = true;
      } else if (type == FrameHeader.SETUP) {
        setup = ByteBufUtil.getBytes(frame);
      } else if (type == FrameHeader.KEEPALIVE) {
        draining = servers.stream().filter(server -> server != current).toList();
      }
    }
    draining.forEach(server -> server.send(0, frame.copy()));
    current.send(0, frame);
    if (type == FrameHeader.SETUP) {
      moveIfAsked();
    }
  }

  private Stream open(Server server, int id, int serverId, boolean ours, int type) {
    var stream = new Stream(server, id, serverId, ours, new StreamState(type));
    streams.put(id, stream);
    server.streams.put(serverId, stream);
    return stream;
  }

  private synchronized void follow(Stream stream, byte[] header, boolean fromRequester) {
    if (stream.state.endsWith(header, fromRequester) && streams.get(stream.id) == stream) {
      streams.remove(stream.id);
      stream.server.streams.remove(stream.serverId);
      stream.server.closeIfDrained();
    }
  }

  private void moveIfAsked() {
    Server next = new Server();
    synchronized (this) {
      if (!drainAsked || setup == null || !unbounded || moving.isDisposed()) {
        return;
      }
      drainAsked = false;
      next.held.add(Unpooled.wrappedBuffer(setup));
      servers.add(next);
      Server old = current;
      current = next;
      old.closeIfDrained();
    }
    Disposable attempt =
        connector
            .retryWhen(RETRY)
            .timeout(engine.peerTimeout().multipliedBy(PATIENCE))
            .doOnDiscard(FrameConnection.class, FrameConnection::dispose)
            .subscribe(
                frames -> engine.executor().execute(() -> next.connected(frames)),
                _ -> next.giveUp());
    moving.replace(attempt);
  }

  private void closeAll(Consumer<FrameConnection> close) {
    moving.dispose();
    List<Server> all;
    synchronized (this) {
      all = List.copyOf(servers);
    }
    for (Server server : all) {
      FrameConnection frames = server.frames;
      if (frames != null) {
        close.accept(frames);
      } else {
        server.giveUp();
      }
    }
  }

  /** The connection to one server, which holds frames until it has been made. */
  private final class Server implements CoreSubscriber<ByteBuf> {
    final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
    final List<ByteBuf> held = new ArrayList<>();
    final Operators.DeferredSubscription demand = new Operators.DeferredSubscription();
    volatile @Nullable FrameConnection frames;
    private long heldBytes;
    private boolean overflowed;
    private boolean ended;
    private @Nullable Throwable readError;

    void attach(FrameConnection connection) {
      frames = connection;
      connection
          .onDrain()
          .subscribe(
              null,
              null,
              () -> {
                synchronized (MovingConnection.this) {
                  drainAsked = true;
                }
                moveIfAsked();
              });
      connection.onClose().subscribe(null, this::closed, () -> closed(null));
    }

    void read() {
      Objects.requireNonNull(frames).receive().subscribe(this);
    }

    void connected(FrameConnection connection) {
      synchronized (MovingConnection.this) {
        if (ended || overflowed || moving.isDisposed()) {
          connection.dispose();
          return;
        }
        held.forEach(frame -> connection.sendFrame(frame.getInt(frame.readerIndex()), frame));
        held.clear();
        attach(connection);
      }
      demand.request(Long.MAX_VALUE);
      read();
    }

    void send(int id, ByteBuf frame) {
      if (frames == null) {
        synchronized (MovingConnection.this) {
          if (frames == null) {
            hold(frame);
            return;
          }
        }
      }
      Objects.requireNonNull(frames).sendFrame(id, frame);
    }

    void closeIfDrained() {
      if (this != current && streams.isEmpty() && frames != null) {
        frames.closeWhenSent();
      }
    }

    /** No connection has been made, and none will be. */
    void giveUp() {
      engine
          .executor()
          .execute(
              () -> {
                if (frames == null && !ended) {
                  boolean losesRequests;
                  synchronized (MovingConnection.this) {
                    losesRequests = held.size() > 1;
                  }
                  closed(
                      losesRequests
                          ? new ConnectionErrorException(
                              "the server has drained, and no other took the requests that waited")
                          : null);
                }
              });
    }

    @Override
    public Context currentContext() {
      return Objects.requireNonNull(reader).currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      demand.set(subscription);
    }

    @Override
    public void onNext(ByteBuf frame) {
      if (pinned) {
        Objects.requireNonNull(reader).onNext(frame);
        return;
      }
      byte[] header = FrameHeader.of(frame);
      int type = FrameHeader.type(header);
      int id = type == 0 ? 0 : FrameHeader.stream(header);
      Stream stream;
      synchronized (MovingConnection.this) {
        stream =
            (id != 0 && FrameHeader.isRequest(type) && !streams.containsKey(id))
                ? open(this, unusedId(id), id, false, type)
                : streams.get(id);
      }
      if (stream != null) {
        frame.setInt(frame.readerIndex(), stream.id);
        follow(stream, header, !stream.ours);
      }
      if (stream != null || (id == 0 && (this == current || type != FrameHeader.ERROR))) {
        Objects.requireNonNull(reader).onNext(frame);
      } else if (!unbounded) {
        demand.request(1);
      }
    }

    @Override
    public void onError(Throwable error) {
      readError = error; // Its onClose follows.
    }

    @Override
    public void onComplete() {
      onError(new ClosedChannelException());
    }

    private int unusedId(int wanted) {
      int id = wanted;
      while (id == 0 || MovingConnection.this.streams.containsKey(id)) {
        id = (id + 2) & Integer.MAX_VALUE;
      }
      return id;
    }

    private void hold(ByteBuf frame) {
      heldBytes += frame.readableBytes() + OutboundFrames.OVERHEAD;
      overflowed |= heldBytes > options.maxQueuedBytes && held.size() > 1;
      if (ended || overflowed) {
        frame.release();
        giveUp();
      } else {
        held.add(frame);
      }
    }

    /**
     * Ends only its own streams, if it is not the current server or an earlier one still has some.
     */
    private void closed(@Nullable Throwable error) {
      List<Stream> cut;
      boolean last;
      synchronized (MovingConnection.this) {
        ended = true;
        servers.remove(this);
        held.forEach(ByteBuf::release);
        held.clear();
        cut = List.copyOf(streams.values());
        cut.forEach(stream -> MovingConnection.this.streams.remove(stream.id));
        streams.clear();
        last =
            this == current
                && (moving.isDisposed()
                    || servers.stream().allMatch(other -> other.streams.isEmpty()));
        drainAsked |= this == current;
      }
      if (last) {
        dispose();
        var _ =
            readEnded.tryEmitError(
                Objects.requireNonNullElseGet(readError, ClosedChannelException::new));
        var _ = error == null ? closed.tryEmitEmpty() : closed.tryEmitError(error);
      } else if (!moving.isDisposed()) {
        moveIfAsked();
        var why = new CanceledException("its server has gone, or none could be reached");
        for (Stream stream : cut) {
          ByteBuf frame = ErrorFrameCodec.encode(options.allocator, stream.id, why);
          Objects.requireNonNull(reader).onNext(frame);
          frame.release();
        }
      }
    }
  }
}
