package io.nm4j;

import io.nm4j.service.ConnectionMultiplexer;
import io.nm4j.service.ConnectionState;
import java.util.Objects;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A reliable two-way stream of messages between a caller and a named service. Many share one gate,
 * and each direction has its own window, so one that nobody reads delays no other. Safe for any
 * thread.
 *
 * <p>It stays open until either side calls {@link #close}, both have called {@link #closeOutbound},
 * or its gate ends. Sends and receives behave as they do on one tag of a {@link Gate}.
 *
 * {@snippet :
 * node.listen("echo")
 *     .flatMap(c -> c.send(c.inbound().map(Message::bytes)).doFinally(_ -> c.close()))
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

  /**
   * The peer's messages, in order. Each goes to one subscriber, and a cancel leaves the rest for
   * the next. After the last it completes, or fails with {@link PeerLostException} if the peer was
   * lost before it had finished. The {@link Message#tag} is of no use to a caller.
   */
  public Flux<Message> inbound() {
    return new ReceiveFlux<>(state.inbound(), gate.node().view(), null);
  }

  /**
   * Sends an array, as {@link Gate#send(long, byte[])} does. Fails with {@link GateClosedException}
   * if the connection is closed first.
   */
  public Mono<Void> send(byte[] message) {
    return CompletionMono.send(
        gate, ConnectionMultiplexer.DATA_SPACE, state.outboundTag(), false, message);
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
   * is lost. Unless this side called {@link #close}, messages that had arrived can still be read.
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

  @Override
  public String toString() {
    return state + " (" + gate.driver() + ")";
  }
}
