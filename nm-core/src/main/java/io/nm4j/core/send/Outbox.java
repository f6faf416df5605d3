package io.nm4j.core.send;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.counter.Wait;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.GateMemory;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.table.Chain;
import io.nm4j.core.table.TagMap;
import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.PacketWriter;
import io.nm4j.core.wire.Stage;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of one gate: it gives the streams that have credit their turns. Owned by the
 * engine.
 */
public final class Outbox {
  /** How deep sends may complete inside one another's callbacks before one is queued instead. */
  private static final int MAX_NESTING = 8;

  /** What an outbox needs from its gate. */
  public interface Owner {
    /** A send has started, so the gate should connect. */
    void use();

    /** There is work for {@link #write} and {@link #signal}. */
    void wantsToWrite();

    /** Whether a user has asked to close the gate. Any thread. */
    boolean isClosing();
  }

  /** Decides, as each send takes its place, whether its tag still takes sends. */
  public interface Guard {
    /** Why not, or null if it does. */
    @Nullable Failure objection(long tag, Send send);
  }

  final Loop loop;
  final PacketWriter writer;
  final Stage stage;
  final Offers offers;
  final GateMemory memory;
  final StallClock stallClock;
  final Credit credit = new Credit();

  private final Owner owner;
  private final int limit;
  private final AtomicInteger pending = new AtomicInteger();
  private final TagMap<OutStream> streams = new TagMap<>();
  private final Chain<OutStream> urgent = new Chain<>();
  private final Chain<OutStream> ready = new Chain<>();
  private final ArrayDeque<Send> finished = new ArrayDeque<>(2);
  private final Counter messages;
  private final Counter bytes;
  private final Counter copied;
  private final Counter stalls;
  private @Nullable OutStream recent;
  private @Nullable Failure ended;
  private Guard guard = (_, _) -> null;
  private int guardedSpace = -1;
  private int nesting;
  private long largeSent;

  public Outbox(
      Loop loop,
      Owner owner,
      PacketWriter writer,
      GateMemory memory,
      int limit,
      Counters counters) {
    this.loop = loop;
    this.owner = owner;
    this.writer = writer;
    stage = writer.stage();
    this.memory = memory;
    this.limit = limit;
    offers = new Offers(owner, loop.timers(), counters);
    messages = counters.counter("messages.sent");
    bytes = counters.counter("bytes.sent");
    copied = counters.counter("bytes.copied");
    stalls = counters.counter("credit.stalls");
    stallClock = new StallClock(loop.timers());
    counters.derive("credit.stalled.nanos", stallClock::nanos);
    counters.derive("sends.pending", pending::get);
  }

  /** The gate has connected, to a peer that grants this much. */
  public void open(Allowance allowance) {
    credit.grant(allowance);
  }

  /** How many small messages have been handed to the link. */
  public long smallSent() {
    return messages.get() - largeSent;
  }

  public boolean hasUrgent() {
    return !urgent.isEmpty();
  }

  /** Gives each stream that can move one turn. Call {@link #signal} once the packet is flushed. */
  public void write() {
    if (takeTurns(urgent) && takeTurns(ready)) {
      offers.wakeForFreeSlots();
      offers.writeClear(writer);
      if (!urgent.isEmpty() || !ready.isEmpty()) {
        owner.wantsToWrite();
      }
    }
  }

  private boolean takeTurns(Chain<OutStream> queue) {
    OutStream stream;
    for (int turns = queue.size(); turns > 0 && (stream = queue.poll()) != null; turns--) {
      if (!stream.takeTurn()) {
        (stream.urgentSends > 0 ? urgent : ready).append(stream.place);
        return false;
      }
    }
    return true;
  }

  /** Tells the subscribers of the sends that have finished. */
  public void signal() {
    // A subscriber that retries on an ended gate adds to the queue, and must wait for the next
    // cycle.
    Send send;
    for (int due = finished.size(); due > 0 && (send = finished.poll()) != null; due--) {
      if (send.failure != null) {
        send.abort();
      }
      if (!send.isCancelled()) {
        send.finished(send.failure);
      }
    }
  }

  public void credit(int space, long tag, int amount) {
    if (ended != null) {
      return;
    }
    OutStream stream = streams.get(space, tag);
    if (stream == null) {
      throw Credit.neverSpent(tag);
    }
    credit.refund(stream, amount);
    if (stream.isIdle()) {
      forgetIfUnused(stream);
    } else {
      wake(stream);
    }
    offers.budgetReturned(amount);
  }

  /** The receiver's reply to an offer. One that crossed a withdrawal is ignored. */
  public void reply(int type, int id, long detail) {
    OutStream stream = offers.stream(id);
    if (stream != null) {
      stream.onReply(type, detail);
    }
  }

  /** The receiver has demand for a pattern, so what it bounced is worth offering again. */
  public void wanted(boolean everySpace, int space, long value, long mask) {
    if (everySpace || mask != -1) {
      offers.wanted(
          stream -> everySpace || (stream.space == space && ((stream.tag ^ value) & mask) == 0));
      return;
    }
    OutStream stream = streams.get(space, value);
    if (stream != null && stream.bounced.isChained()) {
      stream.offerAgain();
    }
  }

  /** Tells of each tag whose sends are waiting. It changes nothing. */
  public void waits(Consumer<Wait> report) {
    streams.snapshot().forEach(stream -> stream.waits(report));
  }

  /** Puts the sends of one tag space under a guard. */
  public void guard(int space, Guard guard) {
    guardedSpace = space;
    this.guard = guard;
  }

  /** Fails the sends that are pending on one tag. Not from a callback. */
  public void fail(int space, long tag, Failure why) {
    OutStream stream = streams.get(space, tag);
    if (stream != null) {
      stream.removeAll(why);
      wake(stream);
    }
  }

  /** Fails every pending send, and every later one. */
  public void end(Failure why) {
    if (ended != null) {
      return;
    }
    ended = why;
    credit.revoke();
    offers.end();
    for (OutStream stream : streams.snapshot()) {
      stream.removeAll(why);
      forget(stream);
    }
    signal();
  }

  /** Counts a pending operation against the limit, or says why not. Any thread. */
  public @Nullable Failure admit() {
    if (pending.incrementAndGet() <= limit) {
      return null;
    }
    pending.decrementAndGet();
    return Failure.limit(
        ("%s has %d sends pending, which is the send.limit; wait for some to complete,"
                + " or send a Publisher")
            .formatted(owner, limit));
  }

  /** Undoes one {@link #admit}. */
  public void release() {
    pending.decrementAndGet();
  }

  /** Sends a lone small message from a callback, with no queue and no atomic instruction. */
  boolean trySendNow(Send send) {
    if (!(send instanceof SingleSend)
        || !loop.isNext()
        || stage.isEncoding()
        || nesting == MAX_NESTING
        || !credit.isGranted()
        || owner.isClosing()
        || objection(send) != null) {
      return false;
    }
    long length = send.next();
    OutStream stream = stream(send.space, send.tag);
    int offset =
        length <= Frame.EAGER_LIMIT && stream.isIdle() ? stream.beginMessage((int) length) : -1;
    if (offset < 0) {
      return false;
    }
    Failure failure = null;
    try {
      send.copyWhole(writer.staging(), offset, (int) length);
      if (!send.isCancelled()) {
        stream.endMessage(offset, (int) length);
      }
    } catch (IllegalStateException closedArena) {
      failure = Failure.caller(closedArena);
    }
    writer.flush();
    forgetIfUnused(stream);
    nesting++;
    if (!send.isCancelled()) {
      send.finished(failure);
    }
    nesting--;
    return true;
  }

  /** Acts on a send that is new, has more to send, or is cancelled. It signals no subscriber. */
  void update(Send send) {
    OutStream stream = send.stream;
    if (stream == null) {
      enqueue(send);
    } else {
      if (send.isCancelled()) {
        stream.remove(send);
      }
      wake(stream);
    }
  }

  private void enqueue(Send send) {
    loop.operationOpened();
    Failure refusal = ended != null ? ended : objection(send);
    if (refusal != null) {
      send.failure = refusal;
      retire(send);
      return;
    }
    OutStream stream = stream(send.space, send.tag);
    boolean first = stream.sends.isEmpty();
    send.stream = stream;
    send.region = memory.regions().retain(send.segment());
    send.place = new Chain.Place<>(send);
    stream.sends.append(send.place);
    if (send.urgent) {
      stream.urgentSends++;
    }
    if (send.isCancelled()) {
      stream.remove(send);
    }
    if (first || send.urgent) {
      wake(stream);
    }
    owner.use();
  }

  private @Nullable Failure objection(Send send) {
    return send.space == guardedSpace ? guard.objection(send.tag, send) : null;
  }

  void retire(Send send) {
    if (send.place != null) {
      send.place.leave();
    }
    if (send.region != null) {
      send.region.release();
    }
    send.over = true;
    send.stream = null;
    release();
    loop.operationClosed();
    finished.add(send);
    owner.wantsToWrite();
  }

  void wake(OutStream stream) {
    Chain<OutStream> queue = stream.urgentSends > 0 ? urgent : ready;
    if (!stream.place.isIn(queue)) {
      queue.append(stream.place);
    }
    owner.wantsToWrite();
  }

  /** Notes a stream without credit. Returns whether it may make a spare offer instead. */
  boolean stall(OutStream stream, int cost) {
    stalls.increment();
    stallClock.begin(stream);
    // A full window opens with the stream's own credit, which wakes it.
    return cost <= credit.windowLeft(stream) && offers.starve(stream);
  }

  void countSmall(int count, int length) {
    messages.add(count);
    bytes.add(length);
  }

  void countLarge(long length) {
    largeSent++;
    messages.increment();
    bytes.add(length);
  }

  void countCopied(int length) {
    copied.add(length);
  }

  void forgetIfUnused(OutStream stream) {
    if (stream.inFlight == 0 && stream.isIdle()) {
      forget(stream);
    }
  }

  private void forget(OutStream stream) {
    stallClock.end(stream);
    stream.place.leave();
    stream.bounced.leave();
    streams.remove(stream.space, stream.tag);
    recent = null;
  }

  private OutStream stream(int space, long tag) {
    OutStream stream = recent;
    if (stream == null || stream.tag != tag || stream.space != space) {
      stream = streams.get(space, tag);
      if (stream == null) {
        stream = new OutStream(this, space, tag);
        streams.put(space, tag, stream);
      }
      recent = stream;
    }
    return stream;
  }
}
