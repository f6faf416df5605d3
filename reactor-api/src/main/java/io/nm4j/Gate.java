package io.nm4j;

import io.nm4j.core.gate.GateCore;
import io.nm4j.core.receive.Selector;
import io.nm4j.probe.Responder;
import io.nm4j.service.Switchboard;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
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
  private final GateCore core;
  private final Switchboard switchboard;
  private final Ending ending = new Ending();

  Gate(Node node, GateCore core) {
    this.node = node;
    this.core = core;
    switchboard = new Switchboard(core, node.directory());
    if (core.peer().isProbe()) {
      core.onOpen(() -> Responder.serve(node.engine(), core));
    }
    var _ = core.ended().thenAccept(ending::signal);
  }

  /** Sends an array. */
  public Mono<Void> send(long tag, byte[] message) {
    return new SendMono(
        node.progress(), core.outbox(), tag, false, Objects.requireNonNull(message));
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
   * the tag wait until then. An array must not change once it is emitted.
   *
   * <p>Elements are requested on the progress thread, so give a publisher that blocks a scheduler
   * of its own with {@code subscribeOn}.
   */
  public Mono<Void> send(long tag, Publisher<byte[]> messages) {
    return new PublisherSendMono<>(core, USER_SPACE, tag, Objects.requireNonNull(messages), null);
  }

  /** As {@link #send(long, Publisher)}, with each element encoded where it will travel. */
  public <T> Mono<Void> send(long tag, Publisher<? extends T> values, Encoder<? super T> encoder) {
    return new PublisherSendMono<T>(
        core, USER_SPACE, tag, Objects.requireNonNull(values), Objects.requireNonNull(encoder));
  }

  /**
   * Sends an array ahead of what is queued on other tags. It never passes a send on its own tag,
   * but hurries those along.
   */
  public Mono<Void> sendUrgent(long tag, byte[] message) {
    return new SendMono(node.progress(), core.outbox(), tag, true, Objects.requireNonNull(message));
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
    return new RemoteWindow(this, WindowHandle.parse(handle, core.peer()));
  }

  /**
   * Completes when the peer's node holds every send that had completed when this was subscribed.
   */
  public Mono<Void> flush() {
    return new FlushMono(node.progress(), core);
  }

  /**
   * Completes when either side closes the gate, and fails with {@link PeerLostException} if the
   * peer is lost. Subscribing connects the gate. Messages that had arrived can still be received.
   */
  public Mono<Void> onClose() {
    return ending.asMono().doFirst(core::connect);
  }

  /**
   * {@code "ibverbs"}, {@code "shm"}, {@code "tcp"} or {@code "self"}; until connected, {@code
   * "none"}.
   */
  public String driver() {
    return core.driver();
  }

  /** Once connected, why each other driver does not serve this gate. */
  public Map<String, String> unusedDrivers() {
    return core.unusedDrivers();
  }

  /** A snapshot of this gate's counters, by name. */
  public SortedMap<String, Long> counters() {
    return core.counters().snapshot();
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
    Ending.await(core.close(), core.loop(), node.peerTimeout());
  }

  @Override
  public String toString() {
    return core + " (" + driver() + ")";
  }

  @Override
  Node node() {
    return node;
  }

  @Override
  Selector select(long value, long mask) {
    return core.inbox().select(USER_SPACE, value, mask);
  }

  Switchboard switchboard() {
    return switchboard;
  }

  GateCore core() {
    return core;
  }

  private Mono<Void> send(long tag, boolean urgent, MemorySegment message) {
    RuntimeException refusal = Failures.ofSegment(message, false);
    return refusal != null
        ? Mono.error(refusal)
        : new SendMono(node.progress(), core.outbox(), tag, urgent, message);
  }
}
