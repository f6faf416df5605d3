package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.collection.TagMap;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.rma.BufferRegistry;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.Selector;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each message of a node to the oldest receive that has demand for it. A receive for one tag,
 * from one gate or any, is found by hash; only receives with masks are searched. Owned by the
 * engine.
 *
 * <p>Callbacks cannot change these tables: what they start or cancel takes effect after they
 * return.
 */
public final class Matcher {
  /** Queued messages that one stream delivers to a wildcard receive before the next stream. */
  private static final int MESSAGES_PER_TURN = 16;

  private static final int SPACE_BITS = 15;

  public final IncomingMessage incoming = new IncomingMessage();
  public final TagSpacePolicies policies = new TagSpacePolicies();

  final EventLoop loop;

  /** Gates whose peers hold messages back until they are told of demand. */
  final Set<ReceiveTable> reportingDemand = new LinkedHashSet<>();

  private final BufferRegistry buffers;
  private final TagMap<AnyGateTag> tags = new TagMap<>();
  private final IntrusiveList<PostedReceive> maskedReceives = new IntrusiveList<>();
  private final IntrusiveList<ReceiveStream> unexpected = new IntrusiveList<>();

  /** Counts by the low bits of the space, so that one space's receives cost others no look-up. */
  private final int[] anyGateReceives = new int[SPACE_BITS + 1];

  private long nextSequence;
  private @Nullable Failure ended;

  /** One tag across all gates. */
  private static final class AnyGateTag {
    final IntrusiveList<PostedReceive> receives = new IntrusiveList<>();
    final IntrusiveList<ReceiveStream> unexpected = new IntrusiveList<>();
  }

  public Matcher(EventLoop loop, BufferRegistry buffers) {
    this.buffers = buffers;
    this.loop = loop;
  }

  /** Selects messages from any gate. Any thread. */
  public Selector select(int space, long value, long mask) {
    return new TagSelector(this, null, null, space, value, mask);
  }

  /** Ends the any-gate receives, now and later. Every gate's table must have been emptied. */
  public void end(Failure why) {
    ended = why;
    anyGateReceives().forEach(receive -> receive.end(why));
  }

  public void dropObsolete() {
    assert loop.inLoop();
    for (ReceiveStream stream : unexpected.snapshot()) {
      while (stream.head() != null && stream.table.isObsolete(stream)) {
        stream.table.dequeue(stream);
      }
    }
  }

  public void reportWaits(Consumer<PendingWait> report) {
    anyGateReceives().forEach(receive -> report.accept(receive.asWait()));
  }

  /** The oldest receive that has demand for this stream. */
  public @Nullable PostedReceive oldestWithDemand(ReceiveStream stream) {
    return find(stream, true);
  }

  /** The oldest receive for this stream, with demand or not: no other can come before it. */
  public @Nullable PostedReceive oldest(ReceiveStream stream) {
    return find(stream, false);
  }

  /** Delivers from a stream for as long as any receive has demand. */
  public void drain(ReceiveStream stream) {
    boolean more = true;
    while (more) {
      more = deliverHead(stream);
    }
  }

  /** Acts on a receive that is new, has more demand, or is over. */
  void update(PostedReceive receive) {
    assert loop.inLoop();
    if (!receive.isOpen()) {
      PendingOffer interrupted = receive.filledBy;
      remove(receive);
      if (interrupted != null) {
        interrupted.targetWithdrawn(receive);
      }
      return;
    }
    if (receive.entry == null) {
      post(receive);
    }
    serve(receive);
  }

  void remove(PostedReceive receive) {
    if (receive.entry == null || !receive.entry.isLinked()) {
      return;
    }
    receive.entry.unlink();
    if (!receive.handler.isInternal()) {
      loop.operationClosed();
    }
    receive.handler.unposted();
    if (receive.region != null) {
      receive.region.release();
    }
    TagSelector selector = receive.selector;
    ReceiveTable table = selector.table();
    if (table == null) {
      anyGateReceives[selector.space() & SPACE_BITS]--;
      forgetIfUnused(selector.space(), selector.value());
    } else if (selector.isExact()) {
      table.forgetIfUnused(selector.streamIn(table));
    }
  }

  /** Makes a stream that now holds something visible to wildcard and any-gate receives. */
  void list(ReceiveStream stream) {
    ReceiveStream.Backlog backlog = stream.backlog();
    if (!backlog.inNode.isLinked()) {
      unexpected.append(backlog.inNode);
      stream.table.unexpected.append(backlog.inGate);
      anyGate(stream.space, stream.tag).unexpected.append(backlog.inTag);
    }
  }

  void unlist(ReceiveStream stream) {
    ReceiveStream.Backlog backlog = stream.backlog();
    backlog.inNode.unlink();
    backlog.inGate.unlink();
    backlog.inTag.unlink();
    forgetIfUnused(stream.space, stream.tag);
  }

  private List<PostedReceive> anyGateReceives() {
    List<PostedReceive> all = maskedReceives.snapshot();
    tags.snapshot().forEach(tag -> all.addAll(tag.receives.snapshot()));
    return all;
  }

  private @Nullable PostedReceive find(ReceiveStream stream, boolean withDemand) {
    PostedReceive best = first(stream.receives, stream, withDemand, null);
    if (!stream.table.maskedReceives.isEmpty()) {
      best = first(stream.table.maskedReceives, stream, withDemand, best);
    }
    if (anyGateReceives[stream.space & SPACE_BITS] != 0) {
      AnyGateTag tag = tags.get(stream.space, stream.tag);
      best = tag == null ? best : first(tag.receives, stream, withDemand, best);
      best = first(maskedReceives, stream, withDemand, best);
    }
    return best;
  }

  /** The first match in a list, unless {@code best} is older. */
  private static @Nullable PostedReceive first(
      IntrusiveList<PostedReceive> receives,
      ReceiveStream stream,
      boolean withDemand,
      @Nullable PostedReceive best) {
    for (var entry = receives.first(); entry != null; entry = entry.next()) {
      PostedReceive receive = entry.member();
      if ((!withDemand || receive.hasDemand())
          && (receives == stream.receives || receive.selector.matches(stream))) {
        return best != null && best.sequence < receive.sequence ? best : receive;
      }
    }
    return best;
  }

  private void post(PostedReceive receive) {
    TagSelector selector = receive.selector;
    ReceiveTable table = selector.table();
    IntrusiveList<PostedReceive> list;
    if (table != null) {
      table.gate.connect();
      list = selector.isExact() ? selector.streamIn(table).receives : table.maskedReceives;
    } else {
      anyGateReceives[selector.space() & SPACE_BITS]++;
      list =
          selector.isExact()
              ? anyGate(selector.space(), selector.value()).receives
              : maskedReceives;
    }
    receive.sequence = nextSequence++;
    receive.region = receive.target == null ? null : buffers.retain(receive.target);
    receive.entry = new IntrusiveList.Entry<>(receive);
    list.append(receive.entry);
    if (!receive.handler.isInternal()) {
      loop.operationOpened();
    }
    receive.handler.posted();
  }

  /** Delivers what is queued for a receive. Then ends it, or reports its demand, if need be. */
  private void serve(PostedReceive receive) {
    TagSelector selector = receive.selector;
    ReceiveTable table = selector.table();
    if (!selector.isExact()) {
      serveRoundRobin(receive, table == null ? unexpected : table.unexpected);
    } else if (table != null) {
      drain(selector.streamIn(table));
    } else {
      serveRoundRobin(receive, anyGate(selector.space(), selector.value()).unexpected);
    }
    if (!receive.isOpen()) {
      return;
    }
    if (table != null) {
      table.unserved(receive);
    } else if (ended != null) {
      receive.end(ended);
    } else if (!reportingDemand.isEmpty()) {
      reportingDemand.forEach(gate -> gate.reportDemand(receive));
    }
  }

  private void serveRoundRobin(PostedReceive receive, IntrusiveList<ReceiveStream> streams) {
    int misses = 0;
    ReceiveStream stream;
    while (receive.hasDemand() && misses < streams.size() && (stream = streams.rotate()) != null) {
      int delivered = 0;
      while (delivered < MESSAGES_PER_TURN
          && receive.selector.matches(stream)
          && deliverHead(stream)) {
        delivered++;
      }
      misses = delivered == 0 ? misses + 1 : 0;
    }
  }

  /** Offers the head of a stream to a receive. Returns false if the stream has to wait. */
  private boolean deliverHead(ReceiveStream stream) {
    PostedReceive receive = stream.isEmpty() ? null : oldestWithDemand(stream);
    if (receive == null) {
      return false;
    }
    byte[] head = stream.head();
    if (head == null) {
      return stream.offer != null && stream.offer.offerTo(receive);
    }
    boolean consumed = receive.offer(stream.table.describe(stream, head));
    incoming.clear();
    if (consumed) {
      stream.table.dequeue(stream);
    }
    return true;
  }

  private AnyGateTag anyGate(int space, long value) {
    AnyGateTag tag = tags.get(space, value);
    if (tag == null) {
      tag = new AnyGateTag();
      tags.put(space, value, tag);
    }
    return tag;
  }

  private void forgetIfUnused(int space, long value) {
    AnyGateTag tag = tags.get(space, value);
    if (tag != null && tag.receives.isEmpty() && tag.unexpected.isEmpty()) {
      tags.remove(space, value);
    }
  }
}
