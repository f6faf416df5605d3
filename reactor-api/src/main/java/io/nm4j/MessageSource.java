package io.nm4j;

import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.Selector;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Where messages are received: a {@link Gate} for those of one peer, or the {@link Node} for those
 * of any. Safe for any thread.
 *
 * <p>Messages from one gate on one tag arrive once, whole and in order. Each goes to one
 * subscriber, the oldest with demand; until there is one it waits, and in time its sender does. A
 * message is consumed when {@code onNext} is called, so a receive that is cancelled or times out
 * before then leaves it queued. Operators downstream may still drop what they have prefetched.
 *
 * <p>Subscribers and decoders run on the node's progress thread, and must not block. When a gate
 * ends, its receives first get what had arrived. Then a {@code Flux} completes if the gate was
 * closed, a {@code Mono} fails with {@link GateClosedException}, and either fails with {@link
 * PeerLostException} if the peer was lost. A node's receives end only with the node.
 */
public abstract sealed class MessageSource permits Gate, Node {
  private static final long EXACT = -1;

  MessageSource() {}

  abstract Node node();

  abstract Selector select(long value, long mask);

  /** The messages on a tag, each copied to the heap. */
  public final Flux<Message> receive(long tag) {
    return new ReceiveFlux<>(select(tag, EXACT), node().view(), null);
  }

  /** The messages on the tags that a pattern matches, each copied to the heap. */
  public final Flux<Message> receive(TagPattern tags) {
    return new ReceiveFlux<>(select(tags), node().view(), null);
  }

  /** The messages on a tag, each decoded where it lies. */
  public final <T> Flux<T> receive(long tag, Decoder<? extends T> decoder) {
    return new ReceiveFlux<>(select(tag, EXACT), node().view(), Objects.requireNonNull(decoder));
  }

  /** The messages on the tags that a pattern matches, each decoded where it lies. */
  public final <T> Flux<T> receive(TagPattern tags, Decoder<? extends T> decoder) {
    return new ReceiveFlux<>(select(tags), node().view(), Objects.requireNonNull(decoder));
  }

  /** The next message on a tag. Never empty. */
  public final Mono<Message> receiveOne(long tag) {
    return ReceiveMono.message(node().engine(), select(tag, EXACT), null);
  }

  /** The next message that a pattern matches. Never empty. */
  public final Mono<Message> receiveOne(TagPattern tags) {
    return ReceiveMono.message(node().engine(), select(tags), null);
  }

  /**
   * The next message on a tag, or a {@link java.util.concurrent.TimeoutException}. Unlike Reactor's
   * {@code timeout} operator, this never drops a message that arrives at the deadline.
   */
  public final Mono<Message> receiveOne(long tag, Duration timeout) {
    return receiveOne(new TagPattern(tag, EXACT), timeout);
  }

  /** As {@link #receiveOne(long, Duration)}, for the tags that a pattern matches. */
  public final Mono<Message> receiveOne(TagPattern tags, Duration timeout) {
    return ReceiveMono.message(node().engine(), select(tags), Objects.requireNonNull(timeout));
  }

  /**
   * Copies the next message on a tag to the start of a segment, and emits its length. The message
   * may be of any size. Leave the segment alone until the {@code Mono} ends or its cancel returns.
   *
   * <p>Fails with {@link SegmentTooSmallException} if the message does not fit, and with {@link
   * IllegalArgumentException} if the segment is read-only or of a confined arena. The message then
   * stays queued.
   */
  public final Mono<Long> receiveInto(long tag, MemorySegment target) {
    return receiveInto(new TagPattern(tag, EXACT), target);
  }

  /** As {@link #receiveInto(long, MemorySegment)}, for the tags that a pattern matches. */
  public final Mono<Long> receiveInto(TagPattern tags, MemorySegment target) {
    return ReceiveMono.into(node().engine(), select(tags), target, IncomingMessage::length);
  }

  /** As {@link #receiveInto(long, MemorySegment)}, and emits the source as well as the length. */
  public final Mono<Envelope> receiveIntoWithEnvelope(long tag, MemorySegment target) {
    return receiveIntoWithEnvelope(new TagPattern(tag, EXACT), target);
  }

  /** As {@link #receiveInto(TagPattern, MemorySegment)}, and emits the tag and the source too. */
  public final Mono<Envelope> receiveIntoWithEnvelope(TagPattern tags, MemorySegment target) {
    return ReceiveMono.into(node().engine(), select(tags), target, ReceiveMono::envelope);
  }

  /**
   * The next message on a tag if it is queued here, and otherwise empty. It never waits for a peer.
   * A message over 16 KiB is still with its sender: a poll starts its transfer, and one after the
   * transfer has ended emits it.
   */
  public final Mono<Message> poll(long tag) {
    return poll(new TagPattern(tag, EXACT));
  }

  /** As {@link #poll(long)}, for the tags that a pattern matches. */
  public final Mono<Message> poll(TagPattern tags) {
    return ReceiveMono.message(node().engine(), select(tags), null).withoutWaiting();
  }

  /**
   * Waits for a message on a tag that no older receive takes, and describes it. It stays queued.
   */
  public final Mono<Envelope> probe(long tag) {
    return probe(new TagPattern(tag, EXACT));
  }

  /** As {@link #probe(long)}, for the tags that a pattern matches. */
  public final Mono<Envelope> probe(TagPattern tags) {
    return ReceiveMono.probe(node().engine(), select(tags));
  }

  /** As {@link #probe(long)}, but empty if no message of any size is queued: MPI's Iprobe. */
  public final Mono<Envelope> probeNow(long tag) {
    return probeNow(new TagPattern(tag, EXACT));
  }

  /** As {@link #probeNow(long)}, for the tags that a pattern matches. */
  public final Mono<Envelope> probeNow(TagPattern tags) {
    return ReceiveMono.probe(node().engine(), select(tags)).withoutWaiting();
  }

  private Selector select(TagPattern tags) {
    return select(tags.value(), tags.mask());
  }
}
