package io.nm4j;

import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.flow.Signals;
import io.nm4j.service.ConnectionMultiplexer;
import io.nm4j.service.ConnectionState;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A reliable two-way stream of messages between a caller and a named service. Many share one gate,
 * and each direction has its own window, so one that nobody reads delays no other. Safe for any
 * thread.
 *
 * <p>It stays open until either side calls {@link #close} or {@link #abort}, both have called
 * {@link #closeOutbound}, or its gate ends. Sends and receives behave as they do on one tag of a
 * {@link Gate}.
 *
 * {@snippet :
 * node.listen("echo")
 *     .flatMap(c -> c.send(c.inbound().map(Message::bytes))
 *         .onErrorComplete() // A lost caller must not end the listener.
 *         .doFinally(_ -> c.close()), Integer.MAX_VALUE)
 *     .subscribe();
 * }
 */
public final class Connection implements AutoCloseable {
  private final ConnectionState state;
  private final Gate gate;
  private final CloseSignal closeSignal = new CloseSignal();

  Connection(ConnectionState state) {
    this.state = state;
    gate = (Gate) state.gate().attachment();
    var _ = state.ended().thenAccept(closeSignal::signal);
  }

  /** The name of the service. */
  public String service() {
    return state.service();
  }

  /** The gate that carries it, which tells the driver and the counters. */
  public Gate gate() {
    return gate;
  }

  /** The gate's {@link Gate#remoteAddress}. */
  public Optional<InetSocketAddress> remoteAddress() {
    return gate.remoteAddress();
  }

  /** The gate's {@link Gate#principal}. */
  public Optional<Principal> principal() {
    return gate.principal();
  }

  /**
   * The peer's messages, in order. Each goes to one subscriber, and a cancel leaves the rest for
   * the next. After the last it completes, or fails with {@link PeerLostException} if the peer was
   * lost before it had finished, or with {@link ConnectionAbortedException}. The {@link
   * Message#tag} is of no use to a caller.
   */
  public Flux<Message> inbound() {
    return new ReceiveFlux<>(state.inbound(), gate.node().view(), null);
  }

  /** As {@link #inbound}, with each message decoded where it lies. */
  public <T> Flux<T> receive(Decoder<? extends T> decoder) {
    return new ReceiveFlux<>(state.inbound(), gate.node().view(), Objects.requireNonNull(decoder));
  }

  /**
   * The next message. Never empty: where {@link #inbound} would complete, this fails with {@link
   * GateClosedException}.
   */
  public Mono<Message> receiveOne() {
    return ReceiveMono.message(gate.node().engine(), state.inbound(), null);
  }

  /** The next message or a timeout, as in {@link MessageSource#receiveOne(long, Duration)}. */
  public Mono<Message> receiveOne(Duration timeout) {
    return ReceiveMono.message(
        gate.node().engine(), state.inbound(), Objects.requireNonNull(timeout));
  }

  /**
   * Copies the next message to a segment and emits its length, as {@link
   * MessageSource#receiveInto(long, MemorySegment)} does. It ends as {@link #receiveOne()} does.
   */
  public Mono<Long> receiveInto(MemorySegment target) {
    return ReceiveMono.into(gate.node().engine(), state.inbound(), target, IncomingMessage::length);
  }

  /** The next message if it is queued, as in {@link MessageSource#poll(long)}. */
  public Mono<Message> poll() {
    return ReceiveMono.message(gate.node().engine(), state.inbound(), null).withoutWaiting();
  }

  /**
   * Sends an array, as {@link Gate#send(long, byte[])} does. Fails with {@link GateClosedException}
   * if the connection is closed first.
   */
  public Mono<Void> send(byte[] message) {
    return CompletionMono.send(
        gate, ConnectionMultiplexer.DATA_SPACE, state.outboundTag(), false, message);
  }

  /** Sends the bytes that remain in a buffer, as {@link Gate#send(long, ByteBuffer)} does. */
  public Mono<Void> send(ByteBuffer message) {
    return send(MemorySegment.ofBuffer(message));
  }

  /** Sends a segment, as {@link Gate#send(long, MemorySegment)} does. */
  public Mono<Void> send(MemorySegment message) {
    return CompletionMono.sendSegment(
        gate, ConnectionMultiplexer.DATA_SPACE, state.outboundTag(), false, message);
  }

  /** Sends several segments as one message, as {@link Gate#sendGathered} does. */
  public Mono<Void> sendGathered(MemorySegment... parts) {
    return CompletionMono.gathered(
        gate, ConnectionMultiplexer.DATA_SPACE, state.outboundTag(), parts);
  }

  /**
   * Sends each array of a publisher, as {@link Gate#send(long, Publisher)} does. Its end does not
   * close the outbound.
   */
  public Mono<Void> send(Publisher<byte[]> messages) {
    return new PublisherSendMono<>(
        state.gate(),
        ConnectionMultiplexer.DATA_SPACE,
        state.outboundTag(),
        true,
        Objects.requireNonNull(messages),
        null);
  }

  /** As {@link #send(Publisher)}, with each element encoded into a buffer that the node reuses. */
  public <T> Mono<Void> send(Publisher<? extends T> values, Encoder<? super T> encoder) {
    return new PublisherSendMono<T>(
        state.gate(),
        ConnectionMultiplexer.DATA_SPACE,
        state.outboundTag(),
        true,
        Objects.requireNonNull(values),
        Objects.requireNonNull(encoder));
  }

  /** Sends with a bound on what is in flight, as {@link Gate#sendBounded} does. */
  public Mono<Void> sendBounded(Publisher<byte[]> messages, int maxInFlight) {
    return CompletionMono.bounded(
        gate, ConnectionMultiplexer.DATA_SPACE, state.outboundTag(), messages, maxInFlight);
  }

  /**
   * Completes, on the progress thread, if the server calls {@link Node#drain} for this service, and
   * otherwise never. The caller should then start new work on a new connection, and close this one
   * when its work is done.
   */
  public Mono<Void> onDrain() {
    return Signals.isolate(Mono.fromFuture(state.drainAsked(), true));
  }

  /**
   * Ends this side's messages, while the peer's still arrive. It acts when it is called: sends that
   * were subscribed before then finish, later ones fail, and then the peer's {@link #inbound}
   * completes. To chain it after a send, write {@code then(Mono.defer(connection::closeOutbound))}.
   *
   * @return completes when those earlier sends are over; it need not be subscribed
   */
  public Mono<Void> closeOutbound() {
    CloseSignal sent = new CloseSignal();
    var _ = state.closeOutbound().thenAccept(sent::signal);
    return sent.asMono();
  }

  /**
   * Completes when the connection is closed, and fails with {@link PeerLostException} if the peer
   * is lost, or with {@link ConnectionAbortedException}. Unless this side closed or aborted it,
   * messages that had arrived can still be read.
   */
  public Mono<Void> onClose() {
    return closeSignal.asMono();
  }

  /**
   * Closes both directions. Completed sends reach the peer's node before this returns, and the peer
   * can read them; pending sends fail, and unread messages are dropped. From a callback it only
   * starts the closing. It may be called again.
   *
   * @throws PeerLostException if the peer does not confirm the completed sends within {@code
   *     peer.timeout}, or is lost meanwhile
   */
  @Override
  public void close() {
    CloseSignal.await(state.close(), gate.node().engine());
  }

  /**
   * Closes as {@link #close} does, but with an error. The peer reads the completed sends, and then
   * its receives, sends and {@link #onClose} fail with {@link ConnectionAbortedException}, as this
   * side's do. If the connection is closed already, this is the same as {@code close}.
   *
   * <p>A peer of the first release can see no error on a connection but the loss of its gate. With
   * such a peer this drops the gate, and all that uses it fails with {@link PeerLostException}.
   *
   * @param reason text for the peer, of which the first 255 bytes of UTF-8 are sent
   * @throws PeerLostException as {@link #close} does
   */
  public void abort(String reason) {
    CloseSignal.await(state.abort(Objects.requireNonNull(reason)), gate.node().engine());
  }

  @Override
  public String toString() {
    return state + " (" + gate.driver() + ")";
  }

  long trySendBytes(MemorySegment[] parts) {
    return state.gate().trySendBytes(ConnectionMultiplexer.DATA_SPACE, state.outboundTag(), parts);
  }
}
