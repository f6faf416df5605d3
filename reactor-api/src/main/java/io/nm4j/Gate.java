package io.nm4j;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.service.ConnectionMultiplexer;
import io.nm4j.status.StatusResponder;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/**
 * A node's way to one peer. It connects on first use, and once it has ended it stays ended. Safe
 * for any thread; the node owns it, and closes it if you do not.
 *
 * <p>A send starts when it is subscribed, once for each subscription, and sends on one tag arrive
 * in that order. It completes when it has been handed to the link and its source may be reused;
 * leave the source alone until then, or until a cancel returns. A cancelled send arrives whole or
 * not at all.
 *
 * <p>A message over 16 KiB stays with its sender until the peer receives it. Two peers that both
 * wait for such a send before receiving therefore wait forever: subscribe to the receive first.
 */
public final class Gate extends MessageSource implements AutoCloseable {
  private final Node node;
  private final Endpoint endpoint;
  private final ConnectionMultiplexer multiplexer;
  private final CloseSignal closeSignal = new CloseSignal();

  Gate(Node node, Endpoint endpoint) {
    this.node = node;
    this.endpoint = endpoint;
    multiplexer = new ConnectionMultiplexer(endpoint, node.services());
    if (endpoint.peer().isStatusClient()) {
      endpoint.onOpen(() -> StatusResponder.serve(node.engine(), endpoint));
    }
    var _ = endpoint.ended().thenAccept(closeSignal::signal);
  }

  /** Sends an array. */
  public Mono<Void> send(long tag, byte[] message) {
    return CompletionMono.send(this, TagSpaces.USER, tag, false, message);
  }

  /**
   * Sends the bytes that remain in a buffer at this call. Its position and limit are left alone.
   */
  public Mono<Void> send(long tag, ByteBuffer message) {
    return send(tag, MemorySegment.ofBuffer(message));
  }

  /**
   * Sends a segment. Fails with {@link IllegalArgumentException} if its arena is confined, and with
   * {@link IllegalStateException} if that is closed before the send completes.
   */
  public Mono<Void> send(long tag, MemorySegment message) {
    return send(tag, false, message);
  }

  /**
   * Sends each array of a publisher as a message, and ends as the publisher does. Later sends on
   * the tag wait until then; see {@link #sendEach}. An array must not change once it is emitted.
   *
   * <p>Elements are requested on the progress thread, so give a publisher that blocks a scheduler
   * of its own with {@code subscribeOn}.
   */
  public Mono<Void> send(long tag, Publisher<byte[]> messages) {
    return new PublisherSendMono<>(
        endpoint, TagSpaces.USER, tag, true, Objects.requireNonNull(messages), null);
  }

  /**
   * As {@link #send(long, Publisher)}, with each element encoded into a buffer that the node
   * reuses.
   */
  public <T> Mono<Void> send(long tag, Publisher<? extends T> values, Encoder<? super T> encoder) {
    return new PublisherSendMono<T>(
        endpoint,
        TagSpaces.USER,
        tag,
        true,
        Objects.requireNonNull(values),
        Objects.requireNonNull(encoder));
  }

  /**
   * As {@link #send(long, Publisher)}, but it holds the tag only for each element. Other sends on
   * the tag go between its messages, so many long-lived publishers can share one.
   */
  public Mono<Void> sendEach(long tag, Publisher<byte[]> messages) {
    return new PublisherSendMono<>(
        endpoint, TagSpaces.USER, tag, false, Objects.requireNonNull(messages), null);
  }

  /** As {@link #sendEach(long, Publisher)}, with each element encoded. */
  public <T> Mono<Void> sendEach(
      long tag, Publisher<? extends T> values, Encoder<? super T> encoder) {
    return new PublisherSendMono<T>(
        endpoint,
        TagSpaces.USER,
        tag,
        false,
        Objects.requireNonNull(values),
        Objects.requireNonNull(encoder));
  }

  /**
   * Sends each array of a publisher, and asks it for more only while fewer than {@code maxInFlight}
   * have yet to reach the peer's subscriber. After {@code onBackpressureLatest}, that keeps a slow
   * subscriber's values fresh. Each message costs a round trip, but an empty one is not counted.
   */
  public Mono<Void> sendBounded(long tag, Publisher<byte[]> messages, int maxInFlight) {
    return CompletionMono.bounded(this, TagSpaces.USER, tag, messages, maxInFlight);
  }

  /** The peer's end of the TCP connection that opened this gate; empty on other drivers. */
  public Optional<InetSocketAddress> remoteAddress() {
    return Optional.ofNullable(endpoint.remoteAddress());
  }

  /** Whom the peer's certificate names; empty unless it showed one when TLS opened this gate. */
  public Optional<Principal> principal() {
    return Optional.ofNullable(endpoint.principal());
  }

  /**
   * Sends several segments, one after another, as one message. They are not joined first. Each is
   * treated as in {@link #send(long, MemorySegment)}, except that allocated buffers are copied.
   */
  public Mono<Void> sendGathered(long tag, MemorySegment... parts) {
    return CompletionMono.gathered(this, TagSpaces.USER, tag, parts);
  }

  /**
   * Sends an array ahead of what is queued on other tags. It never passes a send on its own tag,
   * but hurries those along.
   */
  public Mono<Void> sendUrgent(long tag, byte[] message) {
    return CompletionMono.send(this, TagSpaces.USER, tag, true, message);
  }

  /** As {@link #sendUrgent(long, byte[])}, from a segment. */
  public Mono<Void> sendUrgent(long tag, MemorySegment message) {
    return send(tag, true, message);
  }

  /**
   * The peer's window that a {@link Window#handle} names. Nothing is sent until it is used.
   *
   * @throws IllegalArgumentException if the bytes are not a handle, or are another node's
   */
  public RemoteWindow window(byte[] handle) {
    return new RemoteWindow(this, WindowHandle.parse(handle, endpoint.peer()));
  }

  /**
   * Completes when the peer's node holds every send that had completed when this was subscribed. It
   * counts against {@code send.limit} until it ends or is cancelled.
   */
  public Mono<Void> flush() {
    return CompletionMono.flush(this);
  }

  /**
   * Completes when either side closes the gate, and fails with {@link PeerLostException} if the
   * peer is lost. Subscribing connects the gate. Messages that had arrived can still be received.
   */
  public Mono<Void> onClose() {
    return closeSignal.asMono().doFirst(endpoint::connect);
  }

  /**
   * {@code "ibverbs"}, {@code "shm"}, {@code "tcp"} or {@code "self"}; until connected, {@code
   * "none"}.
   */
  public String driver() {
    return endpoint.driver();
  }

  /** Once connected, why each other driver does not serve this gate. */
  public Map<String, String> unusedDrivers() {
    return endpoint.unusedDrivers();
  }

  /**
   * The paths that this gate uses now, and then those that have failed and not come back. Empty
   * unless the gate is open.
   */
  public List<Rail> rails() {
    return endpoint.rails().stream().map(Rail::new).toList();
  }

  /** A snapshot of this gate's counters, by name. */
  public SortedMap<String, Long> counters() {
    return endpoint.counters().snapshot();
  }

  /**
   * Closes the gate. Completed sends reach the peer's node before this returns, pending sends fail,
   * and unread messages are dropped. From a callback it only starts the closing. It may be called
   * again.
   *
   * @throws PeerLostException if the peer does not confirm the completed sends within {@code
   *     peer.timeout}, or was lost before it had and no subscriber has been told
   */
  @Override
  public void close() {
    CloseSignal.await(endpoint.close(), node.engine());
  }

  @Override
  public String toString() {
    return endpoint + " (" + driver() + ")";
  }

  @Override
  Node node() {
    return node;
  }

  @Override
  Selector select(long value, long mask) {
    return endpoint.select(TagSpaces.USER, value, mask);
  }

  ConnectionMultiplexer multiplexer() {
    return multiplexer;
  }

  Endpoint endpoint() {
    return endpoint;
  }

  private Mono<Void> send(long tag, boolean urgent, MemorySegment message) {
    return CompletionMono.sendSegment(this, TagSpaces.USER, tag, urgent, message);
  }
}
