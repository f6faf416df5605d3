package io.nm4j.core.receive;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.counter.Wait;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.GateMemory;
import io.nm4j.core.table.Chain;
import io.nm4j.core.table.TagMap;
import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.PacketWriter;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The receiving half of one gate. Owned by the engine. */
public final class Inbox {
  /** What an inbox needs from its gate. */
  public interface Owner {
    /** What {@link Arrival#source} returns. */
    Object attachment();

    /** A receive has started, so the gate should connect. */
    void use();

    /** There are frames for {@link #writeReplies}. */
    void wantsToWrite();

    /** The gate has ended, and its last message is gone. */
    void drained();
  }

  final Chain<Receive> masked = new Chain<>();
  final Chain<InStream> waiting = new Chain<>();
  final GateMemory memory;
  final Counter copied;

  private final Matcher matcher;
  private final Owner owner;
  private final Replies replies;
  private final TagMap<InStream> streams = new TagMap<>();
  private final Transfers transfers;
  private final Counter messages;
  private final Counter bytes;
  private final Counter backlog;
  private @Nullable InStream recent;
  private @Nullable Failure ended;

  public Inbox(
      Matcher matcher, Owner owner, GateMemory memory, Allowance allowance, Counters counters) {
    this.matcher = matcher;
    this.owner = owner;
    this.memory = memory;
    replies = new Replies(this, owner, allowance, matcher.loop.timers());
    transfers = new Transfers(this, matcher, replies);
    messages = counters.counter("messages.received");
    bytes = counters.counter("bytes.received");
    copied = counters.counter("bytes.copied");
    backlog = counters.counter("messages.waiting");
  }

  /** Selects this gate's messages. Any thread. */
  public Selector select(int space, long value, long mask) {
    return new Selector(matcher, this, space, value, mask);
  }

  /** A small message has arrived. If it is wanted it is delivered from where it lies. */
  public void message(int space, long tag, MemorySegment memory, long offset, int length) {
    if (ended == null) {
      count(length);
      route(stream(space, tag), memory, offset, length);
    }
    replies.countMessages(1);
  }

  /**
   * Goes on with the NEXT frames behind a {@link #message}, for as long as one receive takes them
   * all. They share one match and one entry in the accounts.
   *
   * @return the first frame that it left, which may be another such, or malformed
   */
  public long run(int space, long tag, MemorySegment memory, long from, long end) {
    // That message holds credit, which keeps the stream alive whatever the receive does.
    InStream stream = ended == null ? stream(space, tag) : null;
    Receive receive = stream != null && stream.isEmpty() ? matcher.oldest(stream) : null;
    if (stream == null || receive == null) {
      return from;
    }
    Arrival arrival = matcher.arrival.lent(stream, memory, from, 0);
    int headroom = replies.headroom(stream);
    int credit = 0;
    int frames = 0;
    long at = from;
    boolean consumed = true;
    int length = 0;
    while (consumed && at < end && receive.wants()) {
      length = Frame.nextLength(memory.get(Frame.WORD, at), end - at);
      if (length < 0 || credit + length + Frame.CHARGE > headroom) {
        break;
      }
      count(length);
      consumed = receive.offer(arrival.movedTo(at + Long.BYTES, length));
      credit += consumed ? length + Frame.CHARGE : 0;
      frames++;
      at += Long.BYTES + Frame.padded(length);
    }
    replies.countMessages(frames);
    replies.charge(stream, credit);
    replies.refund(stream, credit);
    if (!consumed) {
      route(stream, memory, at - Frame.padded(length), length);
    }
    return at;
  }

  private void route(InStream stream, MemorySegment memory, long offset, int length) {
    replies.charge(stream, length + Frame.CHARGE);
    if (stream.isEmpty()) {
      Receive receive;
      while ((receive = matcher.wanting(stream)) != null) {
        if (receive.offer(matcher.arrival.lent(stream, memory, offset, length))) {
          replies.refund(stream, length + Frame.CHARGE);
          return;
        }
      }
    }
    enqueue(stream, memory, offset, length);
  }

  private void enqueue(InStream stream, MemorySegment memory, long offset, int length) {
    stream.requireNoTransfer();
    if (matcher.isObsolete(stream)) {
      replies.refund(stream, length + Frame.CHARGE);
      return;
    }
    byte[] copy = new byte[length];
    MemorySegment.copy(memory, JAVA_BYTE, offset, copy, 0, length);
    stream.backlog().messages.add(copy);
    added(stream);
  }

  public Transfers transfers() {
    return transfers;
  }

  /** How many small messages wait on a tag. */
  public int queued(int space, long tag) {
    InStream stream = streams.get(space, tag);
    return stream == null || stream.head() == null ? 0 : stream.backlog().messages.size();
  }

  /** Consumes the small messages that wait on a tag, oldest first. Not from a callback. */
  public List<byte[]> takeQueued(int space, long tag) {
    List<byte[]> taken = new ArrayList<>();
    InStream stream = streams.get(space, tag);
    byte[] head;
    while (stream != null && (head = stream.head()) != null) {
      taken.add(head);
      dequeue(stream);
    }
    return taken;
  }

  /** Tells of each tag that holds messages, and of each receive. It changes nothing. */
  public void waits(Consumer<Wait> report) {
    streams.snapshot().forEach(stream -> stream.waits(report));
    masked.snapshot().forEach(receive -> report.accept(receive.waiting()));
  }

  /** The peer holds nothing back any more. */
  public void cleared() {
    matcher.starved.remove(this);
  }

  /** The peer wants to know how many of its messages have arrived. */
  public void acknowledge() {
    replies.acknowledge();
  }

  /** How many small messages have arrived, for a frame that tells the peer. */
  public long announceCount() {
    return replies.announceCount();
  }

  /** Writes the frames that the peer is due. False if the link filled first. */
  public boolean writeReplies(PacketWriter writer) {
    return replies.write(writer);
  }

  /**
   * Nothing more will arrive. No subscriber hears of it before {@link #endReceives}.
   *
   * @param discard whether to drop the queued messages too
   */
  public void seal(Failure why, boolean discard) {
    replies.stop();
    matcher.starved.remove(this);
    transfers.dropAll();
    ended = why;
    if (discard) {
      for (InStream stream : waiting.snapshot()) {
        backlog.add(-stream.backlog().messages.size());
        stream.backlog().messages.clear();
        matcher.unlist(stream);
      }
    }
    reportIfDrained();
  }

  /** Ends each receive of a sealed inbox, now or once it has had the messages queued for it. */
  public void endReceives() {
    streams.snapshot().forEach(this::endReceives);
    masked.snapshot().forEach(this::unserved);
  }

  Object attachment() {
    return owner.attachment();
  }

  void use() {
    owner.use();
  }

  InStream stream(int space, long tag) {
    InStream stream = recent;
    if (stream == null || stream.tag != tag || stream.space != space) {
      stream = streams.get(space, tag);
      if (stream == null) {
        stream = new InStream(this, space, tag);
        streams.put(space, tag, stream);
      }
      recent = stream;
    }
    return stream;
  }

  void forgetIfUnused(InStream stream) {
    if ((stream.held == 0 || ended != null) && stream.isEmpty() && stream.receives.isEmpty()) {
      streams.remove(stream.space, stream.tag);
      recent = null;
    }
  }

  /** The first queued message of a stream has been consumed. */
  void dequeue(InStream stream) {
    replies.refund(stream, stream.backlog().messages.remove().length + Frame.CHARGE);
    removed(stream);
  }

  /** A receive has had all that is here for it. */
  void unserved(Receive receive) {
    if (ended != null) {
      if (!hasMessageFor(receive.selector)) {
        receive.fail(ended);
      }
    } else if (!matcher.starved.isEmpty() && matcher.starved.contains(this)) {
      ask(receive);
    }
  }

  void ask(Receive receive) {
    if (receive.wants()) {
      replies.want(receive.selector);
    }
  }

  boolean isSealed() {
    return ended != null;
  }

  void count(long length) {
    messages.increment();
    bytes.add(length);
  }

  long messageLimit() {
    return matcher.assembly.messageLimit;
  }

  /** A message or an offer now waits in a stream. */
  void added(InStream stream) {
    backlog.increment();
    matcher.list(stream);
  }

  void removed(InStream stream) {
    backlog.add(-1);
    if (!stream.isEmpty()) {
      return;
    }
    matcher.unlist(stream);
    if (ended == null) {
      forgetIfUnused(stream);
    } else {
      reportIfDrained();
      endReceives(stream);
      masked.snapshot().forEach(this::unserved);
    }
  }

  private void endReceives(InStream stream) {
    if (stream.isEmpty()) {
      stream.receives.snapshot().forEach(this::unserved);
      forgetIfUnused(stream);
    }
  }

  /** Comes before any terminal signal, so that a subscriber which reconnects gets a new gate. */
  private void reportIfDrained() {
    if (waiting.isEmpty()) {
      owner.drained();
    }
  }

  private boolean hasMessageFor(Selector selector) {
    if (selector.isExact()) {
      return !stream(selector.space(), selector.value()).isEmpty();
    }
    for (var place = waiting.first(); place != null; place = place.next()) {
      if (selector.matches(place.member())) {
        return true;
      }
    }
    return false;
  }
}
