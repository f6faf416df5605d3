package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.collection.TagMap;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.MessageQueue;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One gate's posted receives and unexpected messages, by tag. Owned by the engine. */
public final class ReceiveTable {
  /** What the table tells the protocols. */
  public interface Listener {
    /** Queued messages that cost this much credit have left a stream. */
    void consumed(ReceiveStream stream, int credit);

    /** A receive has demand and no message, and the peer asked to be told of those. */
    void demandUnmet(TagSelector selector);

    /** The gate has ended, and its last message is gone. */
    void drained();
  }

  /** The heap of a stream that holds something, and of an offer, with their hash table slots. */
  private static final int STREAM_BYTES = 240;

  private static final int OFFER_BYTES = 256;

  @SuppressWarnings("UnnecessaryLambda") // Linking it on first use would need heap.
  private static final BiConsumer<ReceiveStream, Failure> FAIL_STREAM =
      (stream, why) -> PostedReceive.failAll(stream.receives, why);

  final IntrusiveList.Entry<ReceiveTable> inMatcher = new IntrusiveList.Entry<>(this);
  final Endpoint gate;
  final IntrusiveList<PostedReceive> maskedReceives = new IntrusiveList<>();
  final IntrusiveList<ReceiveStream> unexpected = new IntrusiveList<>();

  private final Matcher matcher;
  private final Listener listener;
  private final TagMap<ReceiveStream> streams = new TagMap<>();
  private final Counter waiting;
  private @Nullable ReceiveStream recent;
  private @Nullable Failure ended;
  private int offers;

  public ReceiveTable(Matcher matcher, Endpoint gate, Listener listener, Counters counters) {
    this.matcher = matcher;
    this.gate = gate;
    this.listener = listener;
    waiting = counters.counter("messages.waiting");
  }

  /** Any thread. */
  public Selector select(int space, long value, long mask) {
    return new TagSelector(matcher, this, null, space, value, mask);
  }

  public MessageQueue pin(int space, long tag) {
    ReceiveStream stream = stream(space, tag);
    stream.pin = new PinnedStream(matcher, stream);
    return stream.pin;
  }

  /** The stream of a tag, made if there is none. */
  public ReceiveStream stream(int space, long tag) {
    ReceiveStream stream = recent;
    if (stream == null || stream.tag != tag || stream.space != space) {
      stream = streams.get(space, tag);
      if (stream == null) {
        stream = new ReceiveStream(this, space, tag);
        streams.put(space, tag, stream);
      }
      recent = stream;
    }
    return stream;
  }

  /** The stream that was used last, if it is this tag's and the table is open. */
  public @Nullable ReceiveStream recentIf(int space, long tag) {
    ReceiveStream stream = recent;
    return stream != null && stream.tag == tag && stream.space == space && ended == null
        ? stream
        : null;
  }

  public void forgetIfUnused(ReceiveStream stream) {
    if ((stream.creditHeld == 0 || ended != null)
        && stream.pin == null
        && stream.isEmpty()
        && (stream.receives == null || stream.receives.isEmpty())) {
      streams.remove(stream.space, stream.tag);
      recent = null;
    }
  }

  /** Describes a message of this gate, in memory that is valid only for now. */
  public IncomingMessage describe(ReceiveStream stream, MemorySegment memory, long at, long size) {
    return matcher.incoming.inPlace(gate.attachment(), stream.tag, memory, at, size);
  }

  /** Describes a message of this gate, in an array that its receive may keep. */
  public IncomingMessage describe(ReceiveStream stream, byte[] bytes) {
    return matcher.incoming.ofArray(gate.attachment(), stream.tag, bytes);
  }

  /** Copies to the heap a message that no receive took, unless none ever will. */
  public void enqueue(ReceiveStream stream, MemorySegment memory, long offset, int length) {
    stream.requireNoOffer();
    if (isObsolete(stream)) {
      listener.consumed(stream, length + Frame.CHARGE);
    } else {
      matcher.beforeAllocation.run();
      stream.add(describe(stream, memory, offset, length));
      added(stream);
    }
  }

  public void addOffer(ReceiveStream stream, PendingOffer offer) {
    stream.offers = stream.offers == null ? new IntrusiveList<>() : stream.offers;
    stream.offers.append(offer.inStream);
    offers++;
    added(stream);
  }

  public void removeOffer(ReceiveStream stream, PendingOffer offer) {
    offer.inStream.unlink();
    offers--;
    removed(stream);
  }

  public boolean hasQueued(int space, long tag) {
    ReceiveStream stream = streams.get(space, tag);
    return stream != null && stream.peek() != null;
  }

  /** Sets whether the listener hears of each receive that has demand and no message. */
  public void reportUnmetDemand(boolean report) {
    var _ = report ? matcher.reportingDemand.add(this) : matcher.reportingDemand.remove(this);
  }

  public void reportWaits(Consumer<PendingWait> report) {
    streams.snapshot().forEach(stream -> stream.reportWaits(report));
    maskedReceives.snapshot().forEach(receive -> report.accept(receive.asWait()));
  }

  /** The heap that unread messages take beyond the credit that they cost. */
  public long overheadBytes() {
    return (long) unexpected.size() * STREAM_BYTES + (long) offers * OFFER_BYTES;
  }

  /** Drops the unread messages and ends the receives, for a failed engine. Allocates nothing. */
  public void failWithoutHeap(Failure why) {
    for (var entry = unexpected.first(); entry != null; entry = entry.next()) {
      waiting.add(-entry.member().size());
      entry.member().clear();
    }
    PostedReceive.failAll(maskedReceives, why);
    streams.forEach(why, FAIL_STREAM);
  }

  public boolean isSealed() {
    return ended != null;
  }

  /**
   * Nothing more will arrive. No receive is told before {@link #endReceives()}.
   *
   * @param discard whether to drop the queued messages too
   */
  public void seal(Failure why, boolean discard) {
    reportUnmetDemand(false);
    ended = why;
    if (discard) {
      for (ReceiveStream stream : unexpected.snapshot()) {
        waiting.add(-stream.size());
        stream.clear();
        matcher.unlist(stream);
      }
    }
    reportIfDrained();
  }

  /** Ends each receive of a sealed table, now or once it has had the messages queued for it. */
  public void endReceives() {
    streams.snapshot().forEach(this::endReceives);
    maskedReceives.snapshot().forEach(this::unserved);
  }

  void endReceives(ReceiveStream stream) {
    if (stream.isEmpty() || stream.isDiscarding()) {
      stream.postedReceives().forEach(this::unserved);
      forgetIfUnused(stream);
    }
  }

  boolean isObsolete(ReceiveStream stream) {
    return stream.isDiscarding()
        || matcher.policies.of(stream.space).isObsolete(gate, stream.space, stream.tag);
  }

  /** Removes the first queued message of a stream. */
  void dequeue(ReceiveStream stream) {
    int length = stream.remove().length;
    if (stream.isDetached()) {
      endReceives(stream);
    } else {
      listener.consumed(stream, length + Frame.CHARGE);
      removed(stream);
    }
  }

  /** Takes a pinned stream out of the table, with the messages that it holds. */
  void detach(ReceiveStream stream) {
    streams.remove(stream.space, stream.tag);
    recent = null;
    if (stream.peek() != null) {
      listener.consumed(stream, stream.bytes() + stream.size() * Frame.CHARGE);
      waiting.add(-stream.size());
      matcher.unlist(stream);
      if (ended != null) {
        reportIfDrained();
      }
    }
  }

  /** A receive has had all the messages that are here for it. */
  void unserved(PostedReceive receive) {
    ReceiveStream pinned = receive.selector.pinned();
    Failure why = pinned != null && pinned.pin != null ? pinned.pin.ended : ended;
    if (why != null) {
      if (!hasMessageFor(receive.selector)) {
        receive.end(why);
      }
    } else if (!matcher.reportingDemand.isEmpty() && matcher.reportingDemand.contains(this)) {
      reportDemand(receive);
    }
  }

  void reportDemand(PostedReceive receive) {
    if (receive.hasDemand()) {
      listener.demandUnmet(receive.selector);
    }
  }

  private void added(ReceiveStream stream) {
    waiting.increment();
    matcher.list(stream);
  }

  private void removed(ReceiveStream stream) {
    waiting.add(-1);
    if (!stream.isEmpty()) {
      return;
    }
    matcher.unlist(stream);
    if (ended != null) {
      reportIfDrained();
      endReceives(stream);
      maskedReceives.snapshot().forEach(this::unserved);
    } else if (stream.pin != null && stream.pin.ended != null) {
      endReceives(stream);
    } else {
      forgetIfUnused(stream);
    }
  }

  /** Comes before any terminal signal, so that a subscriber which reconnects gets a new gate. */
  private void reportIfDrained() {
    if (unexpected.isEmpty()) {
      listener.drained();
    }
  }

  boolean hasMessageFor(TagSelector selector) {
    if (selector.isExact()) {
      ReceiveStream stream =
          selector.pinned() != null
              ? selector.pinned()
              : streams.get(selector.space(), selector.value());
      return stream != null && !stream.isEmpty() && !stream.isDiscarding();
    }
    for (var entry = unexpected.first(); entry != null; entry = entry.next()) {
      if (selector.matches(entry.member())) {
        return true;
      }
    }
    return false;
  }
}
