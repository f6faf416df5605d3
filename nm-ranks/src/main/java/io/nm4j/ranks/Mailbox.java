package io.nm4j.ranks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.log.Log;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.Selector;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Matches one world's point-to-point messages by MPI's rules: a message goes to the oldest receive
 * that fits it, and a receive takes the oldest message that fits. Owned by the engine.
 */
final class Mailbox {
  private static final Log MALFORMED = Log.warning();
  private static final int ARRIVAL_OVERHEAD = 128;

  /** A message that no receive has consumed. A long one is only its header. */
  static final class Arrival {
    final Status status;
    final long id;
    MemorySegment data;
    boolean claimed;

    Arrival(Status status, long id, MemorySegment data) {
      this.status = status;
      this.id = id;
      this.data = data;
    }
  }

  private final Communicator comm;

  // Both are oldest first. A long message and its receive keep their places while the payload
  // moves.
  private final Set<MessageReceive> posted = new LinkedHashSet<>();
  private final Set<Arrival> arrivals = new LinkedHashSet<>();
  private final Set<MessageSend> sends = new LinkedHashSet<>();
  private final Int2ObjectHashMap<Inlet> inlets = new Int2ObjectHashMap<>();

  /** The id of the last long message from each gate. */
  private final Map<Endpoint, Long> lastIds = new HashMap<>();

  /** The lost ranks that a receive from any source has been told of. */
  private final BitSet reportedLosses = new BitSet();

  private long arrivedBytes;
  private long lastPayloadId;
  private long checksPending;

  Mailbox(Communicator comm) {
    this.comm = comm;
  }

  long nextPayloadId() {
    return ++lastPayloadId;
  }

  /** Counts a send as pending. Returns why it cannot succeed, if that is known. */
  @Nullable Failure add(MessageSend send) {
    sends.add(send);
    opened();
    return comm.messageRefusal();
  }

  boolean remove(MessageSend send) {
    boolean pending = sends.remove(send);
    if (pending) {
      comm.loop.operationClosed();
    }
    return pending;
  }

  void post(MessageReceive receive) {
    Inlet inlet;
    try {
      inlet = inlet(receive.source);
    } catch (IllegalStateException closed) {
      receive.fail(Failure.closed("the world is closed"));
      return;
    }
    posted.add(receive);
    inlet.waiting++;
    opened();
    if (!takeArrived(receive)) {
      inlet.demand();
      if (comm.messageRefusal() != null
          || inlet.ended != null
          || (receive.source == World.ANY_SOURCE && comm.members.isAnyGone())) {
        whenDrained(receive.source, () -> failIfHopeless(receive));
      }
    }
  }

  /** A receive has ended. A message that it had claimed goes to another. */
  void remove(MessageReceive receive) {
    if (posted.remove(receive)) {
      Objects.requireNonNull(inlets.get(receive.source)).waiting--;
      comm.loop.operationClosed();
      if (receive.claimed != null) {
        release(receive.claimed);
      }
    }
  }

  /** Behind the withdrawal of the engine's receive for its payload. */
  void release(Arrival message) {
    comm.loop.execute(
        () -> {
          message.claimed = false;
          rematch();
        });
  }

  /** A long message is over. If its sender retracted it, its receive looks for another. */
  void consumed(Arrival message, boolean retracted) {
    forget(message);
    if (retracted) {
      comm.loop.defer(this::rematch);
    }
  }

  /** Runs a task once the engine has nothing more queued from a source, or nobody waits for it. */
  void whenDrained(int source, Runnable task) {
    Inlet inlet = inlets.get(source);
    long before = inlet == null ? 0 : inlet.taken;
    comm.loop.execute(
        () -> {
          if (inlet == null || inlet.taken == before) {
            task.run();
          } else {
            whenDrained(source, task);
          }
        });
  }

  void arrived(IncomingMessage message) {
    Status status =
        MessageHeader.status(message.memory(), message.offset(), message.length(), comm.size);
    if (status == null) {
      MALFORMED.log("ignored a malformed message from another rank");
      return;
    }
    long id = MessageHeader.id(message.memory(), message.offset());
    MemorySegment data =
        id != 0
            ? Schedule.EMPTY
            : message.memory().asSlice(message.offset() + MessageHeader.BYTES, status.length());
    Arrival arrival = new Arrival(status, id, data);
    if (id != 0) {
      lastIds.put(comm.endpoint(status.source()), id);
    }
    if (!offerToPosted(arrival) || id != 0) {
      arrival.data = MemorySegment.ofArray(data.toArray(JAVA_BYTE));
      arrivals.add(arrival);
      arrivedBytes += data.byteSize() + ARRIVAL_OVERHEAD;
    }
    if (arrivedBytes > PeerEndpoint.UNEXPECTED_LIMIT && !arrival.claimed) {
      String why =
          "more than %d MiB of messages that no receive matches lie ahead of the one that is wanted; receive those first"
              .formatted(PeerEndpoint.UNEXPECTED_LIMIT >> 20);
      failReceives(
          it ->
              it.claimed == null && (it.source == World.ANY_SOURCE || it.source == status.source()),
          Failure.limit(why));
    }
  }

  /** Whether a message on a payload's tag comes after that payload was consumed. */
  boolean isObsolete(Endpoint gate, long tag) {
    return tag <= MessageHeader.payloadTag(lastIds.getOrDefault(gate, 0L))
        && arrivals.stream().noneMatch(it -> MessageHeader.payloadTag(it.id) == tag);
  }

  void sourceEnded(int source, Failure why) {
    failReceives(
        it -> it.source == source && it.claimed == null,
        source == World.ANY_SOURCE ? why : comm.attributeToRank(source, "a receive", why));
  }

  /** A rank is lost or has left, or the world has been revoked. */
  void review() {
    for (MessageReceive receive : List.copyOf(posted)) {
      whenDrained(receive.source, () -> failIfHopeless(receive));
    }
    for (MessageSend send : List.copyOf(sends)) {
      Failure why =
          comm.messageRefusal() != null
              ? comm.messageRefusal()
              : comm.members.endOf(send.destination, "a send");
      if (why != null && send.needsPeer()) {
        send.fail(why);
      }
    }
  }

  /**
   * Asks the ranks that are waited for whether they have closed this world, less and less often.
   */
  boolean check() {
    if (posted.isEmpty() && sends.isEmpty()) {
      checksPending = 0;
      return false;
    }
    if (Long.bitCount(++checksPending) == 1
        || checksPending % CollectiveWatchdog.LONGEST_BACKOFF == 0) {
      BitSet awaited = new BitSet();
      sends.forEach(send -> awaited.set(send.destination));
      posted.forEach(
          it -> awaited.set(Math.max(0, it.source), it.source < 0 ? comm.size : it.source + 1));
      awaited.stream().forEach(member -> comm.job.watchdog.askIfPresent(comm, member));
      review();
    }
    return true;
  }

  void reportWaits(Consumer<String> report) {
    posted.stream()
        .map(it -> it.source)
        .distinct()
        .forEach(
            source ->
                report.accept(
                    "a receive from "
                        + (source == World.ANY_SOURCE ? "any rank" : "rank " + source)));
    sends.stream()
        .map(it -> it.destination)
        .distinct()
        .forEach(rank -> report.accept("a send to rank " + rank));
  }

  void close(Failure why) {
    failReceives(_ -> true, why);
    List.copyOf(sends).forEach(send -> send.fail(why));
    inlets.values().forEach(inlet -> inlet.receive.withdraw());
    arrivals.clear();
  }

  private void failIfHopeless(MessageReceive receive) {
    if (!posted.contains(receive)) {
      return;
    }
    Failure why = comm.messageRefusal();
    if (why == null && receive.claimed == null) {
      Failure ended = Objects.requireNonNull(inlets.get(receive.source)).ended;
      if (receive.source == World.ANY_SOURCE) {
        why = ended != null ? ended : newsForAnySource();
      } else {
        why =
            ended != null
                ? comm.attributeToRank(receive.source, "a receive", ended)
                : comm.members.endOf(receive.source, "a receive");
      }
    }
    if (why != null) {
      receive.fail(why);
    }
  }

  /** A loss that no such receive has been told of, or that no other rank is left. */
  private @Nullable Failure newsForAnySource() {
    BitSet news = comm.members.lost();
    news.andNot(reportedLosses);
    if (!news.isEmpty()) {
      reportedLosses.set(news.nextSetBit(0));
      return comm.members.endOf(news.nextSetBit(0), "a receive from any rank");
    }
    return comm.members.isAlone() && sends.isEmpty()
        ? Failure.closed("no other rank is left to receive from")
        : null;
  }

  private boolean takeArrived(MessageReceive receive) {
    for (Arrival message : arrivals) {
      if (!message.claimed && receive.matches(message.status)) {
        if (offer(message, receive) && message.id == 0) {
          forget(message);
        }
        return true;
      }
    }
    return false;
  }

  private boolean offerToPosted(Arrival message) {
    while (true) {
      MessageReceive oldest = null;
      for (MessageReceive receive : posted) {
        if (receive.matches(message.status)) {
          oldest = receive;
          break;
        }
      }
      if (oldest == null || offer(message, oldest)) {
        return oldest != null;
      }
    }
  }

  /** Returns whether the receive took or claimed the message. If not, the receive has ended. */
  private boolean offer(Arrival message, MessageReceive receive) {
    if (!receive.accepts(message.status)) {
      return false;
    } else if (message.id == 0) {
      return receive.deliver(message.status, message.data);
    }
    receive.claim(message);
    return true;
  }

  private void rematch() {
    List.copyOf(posted).forEach(this::takeArrived);
  }

  private void forget(Arrival message) {
    if (arrivals.remove(message)) {
      arrivedBytes -= message.data.byteSize() + ARRIVAL_OVERHEAD;
    }
  }

  private void failReceives(Predicate<MessageReceive> chosen, Failure why) {
    posted.stream().filter(chosen).toList().forEach(receive -> receive.fail(why));
  }

  private void opened() {
    comm.loop.operationOpened();
    comm.job.watchdog.armTimer();
  }

  private Inlet inlet(int source) {
    Inlet inlet = inlets.get(source);
    if (inlet == null) {
      boolean any = source == World.ANY_SOURCE;
      Selector selector =
          any
              ? comm.job.engine.select(comm.space(), MessageHeader.TAG, -1)
              : comm.endpoint(source).select(comm.space(), MessageHeader.TAG, -1);
      inlet = new Inlet(this, source, selector);
      inlets.put(source, inlet);
      inlet.receive.start();
      if (any) {
        comm.members.watchAll();
      }
    }
    return inlet;
  }
}
