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

  final Endpoint gate;
  final IntrusiveList<PostedReceive> maskedReceives = new IntrusiveList<>();
  final IntrusiveList<ReceiveStream> unexpected = new IntrusiveList<>();

  private final Matcher matcher;
  private final Listener listener;
  private final TagMap<ReceiveStream> streams = new TagMap<>();
  private final Counter waiting;
  private @Nullable ReceiveStream recent;
  private @Nullable Failure ended;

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

  public void forgetIfUnused(ReceiveStream stream) {
    if ((stream.creditHeld == 0 || ended != null)
        && stream.pin == null
        && stream.isEmpty()
        && stream.receives.isEmpty()) {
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
      stream.backlog().messages.add(describe(stream, memory, offset, length));
      added(stream);
    }
  }

  public void addOffer(ReceiveStream stream, PendingOffer offer) {
    stream.offer = offer;
    added(stream);
  }

  public void removeOffer(ReceiveStream stream) {
    stream.offer = null;
    removed(stream, 1);
  }

  public boolean hasQueued(int space, long tag) {
    ReceiveStream stream = streams.get(space, tag);
    return stream != null && stream.head() != null;
  }

  /** Sets whether the listener hears of each receive that has demand and no message. */
  public void reportUnmetDemand(boolean report) {
    var _ = report ? matcher.reportingDemand.add(this) : matcher.reportingDemand.remove(this);
  }

  public void reportWaits(Consumer<PendingWait> report) {
    streams.snapshot().forEach(stream -> stream.reportWaits(report));
    maskedReceives.snapshot().forEach(receive -> report.accept(receive.asWait()));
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
        for (; stream.head() != null; waiting.add(-1)) {
          stream.backlog().messages.remove();
        }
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
    if (stream.isEmpty()) {
      stream.receives.snapshot().forEach(this::unserved);
      forgetIfUnused(stream);
    }
  }

  boolean isObsolete(ReceiveStream stream) {
    return (stream.pin != null && stream.pin.discarding)
        || matcher.policies.of(stream.space).isObsolete(gate, stream.space, stream.tag);
  }

  /** Removes the first queued message of a stream. */
  void dequeue(ReceiveStream stream) {
    int length = stream.backlog().messages.remove().length;
    if (stream.isDetached()) {
      endReceives(stream);
    } else {
      listener.consumed(stream, length + Frame.CHARGE);
      removed(stream, 1);
    }
  }

  /** Takes a pinned stream out of the table, with the messages that it holds. */
  void detach(ReceiveStream stream) {
    streams.remove(stream.space, stream.tag);
    recent = null;
    if (stream.head() != null) {
      listener.consumed(stream, stream.backlog().messages.cost());
      waiting.add(-stream.backlog().messages.size());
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

  private void removed(ReceiveStream stream, int count) {
    waiting.add(-count);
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

  private boolean hasMessageFor(TagSelector selector) {
    if (selector.isExact()) {
      return !selector.streamIn(this).isEmpty();
    }
    for (var entry = unexpected.first(); entry != null; entry = entry.next()) {
      if (selector.matches(entry.member())) {
        return true;
      }
    }
    return false;
  }
}
