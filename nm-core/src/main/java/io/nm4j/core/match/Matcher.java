package io.nm4j.core.match;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.collection.TagMap;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.rma.BufferRegistry;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.Selector;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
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
  /** Runs before an array is made for a message. A test makes it throw. */
  public final Runnable beforeAllocation;

  /** Queued messages that one stream delivers to a wildcard receive before the next stream. */
  private static final int MESSAGES_PER_TURN = 16;

  private static final int SPACE_BITS = 15;

  @SuppressWarnings("UnnecessaryLambda") // Linking it on first use would need heap.
  private static final BiConsumer<AnyGateTag, Failure> FAIL_TAG =
      (tag, why) -> PostedReceive.failAll(tag.receives, why);

  public final IncomingMessage incoming = new IncomingMessage();
  public final TagSpacePolicies policies = new TagSpacePolicies();

  final EventLoop loop;

  /** Gates whose peers hold messages back until they are told of demand. */
  final Set<ReceiveTable> reportingDemand = new LinkedHashSet<>();

  private final BufferRegistry buffers;
  private final TagMap<AnyGateTag> tags = new TagMap<>();
  private final IntrusiveList<PostedReceive> maskedReceives = new IntrusiveList<>();

  /** The gates that hold unexpected messages or offers. */
  private final IntrusiveList<ReceiveTable> tables = new IntrusiveList<>();

  /** Receives that were started or given demand in the loop, and whose update is deferred. */
  private final ArrayDeque<PostedReceive> started = new ArrayDeque<>();

  /** Counts by the low bits of the space, so that one space's receives cost others no look-up. */
  private final int[] anyGateReceives = new int[SPACE_BITS + 1];

  private long nextSequence;
  private @Nullable Failure ended;

  /** One tag across all gates: its streams that hold something, and its any-gate receives. */
  private static final class AnyGateTag extends IntrusiveList<ReceiveStream> {
    @Nullable IntrusiveList<PostedReceive> receives;

    IntrusiveList<PostedReceive> receives() {
      if (receives == null) {
        receives = new IntrusiveList<>();
      }
      return receives;
    }
  }

  public Matcher(EventLoop loop, BufferRegistry buffers, Runnable beforeAllocation) {
    this.beforeAllocation = beforeAllocation;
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

  /** Ends the any-gate receives of an engine that has failed, and allocates nothing. */
  public void failWithoutHeap(Failure why) {
    PostedReceive.failAll(maskedReceives, why);
    tags.forEach(why, FAIL_TAG);
  }

  /** Runs now the updates that callbacks have deferred. Not from a callback. */
  public void postStarted() {
    for (int left = started.size(); left > 0 && !started.isEmpty(); left--) {
      started.getFirst().run();
    }
  }

  /** Whether a gate other than this one has, or may have, a message for a receive. */
  public boolean hasOtherSource(PostedReceive receive, ReceiveTable gate) {
    return receive.selector.table() == null
        && (reportingDemand.stream().anyMatch(other -> other != gate)
            || tables.snapshot().stream()
                .anyMatch(other -> other != gate && other.hasMessageFor(receive.selector)));
  }

  void deferred(PostedReceive receive) {
    started.add(receive);
  }

  void running(PostedReceive receive) {
    if (started.peek() == receive) {
      started.remove();
    }
  }

  public void dropObsolete() {
    assert loop.inLoop();
    for (ReceiveTable table : tables.snapshot()) {
      for (ReceiveStream stream : table.unexpected.snapshot()) {
        while (stream.peek() != null && table.isObsolete(stream)) {
          table.dequeue(stream);
        }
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

  /**
   * As {@link #oldestWithDemand}, but null if only the progress thread may call that receive. That
   * thread then drains the stream.
   */
  public @Nullable PostedReceive receiveFor(ReceiveStream stream) {
    PostedReceive receive = find(stream, true);
    if (receive == null || receive.mayRunHere()) {
      return receive;
    }
    loop.submit(() -> drain(stream));
    return null;
  }

  /** The receive for a stream's next message, if that needs no search and no queue. */
  public @Nullable PostedReceive soleReceive(ReceiveStream stream) {
    PostedReceive receive = stream.receives == null ? null : stream.receives.peek();
    return receive != null
            && receive.hasDemand()
            && receive.mayRunHere()
            && stream.isEmpty()
            && stream.table.maskedReceives.isEmpty()
            && anyGateReceives[stream.space & SPACE_BITS] == 0
        ? receive
        : null;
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
    if (receive.isSubscriber()) {
      loop.subscriberRemoved();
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
    if (stream.inGate == null) {
      stream.inGate = new IntrusiveList.Entry<>(stream);
      stream.inTag = new IntrusiveList.Entry<>(stream);
      stream.table.unexpected.append(stream.inGate);
      anyGate(stream.space, stream.tag).append(stream.inTag);
      if (!stream.table.inMatcher.isLinked()) {
        tables.append(stream.table.inMatcher);
      }
    }
  }

  void unlist(ReceiveStream stream) {
    if (stream.inGate != null && stream.inTag != null) {
      stream.inGate.unlink();
      stream.inTag.unlink();
      stream.inGate = stream.inTag = null;
      forgetIfUnused(stream.space, stream.tag);
    }
    if (stream.table.unexpected.isEmpty()) {
      stream.table.inMatcher.unlink();
    }
  }

  private List<PostedReceive> anyGateReceives() {
    List<PostedReceive> all = maskedReceives.snapshot();
    tags.snapshot().forEach(tag -> all.addAll(tag.receives().snapshot()));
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
      @Nullable IntrusiveList<PostedReceive> receives,
      ReceiveStream stream,
      boolean withDemand,
      @Nullable PostedReceive best) {
    for (var entry = receives == null ? null : receives.first();
        entry != null;
        entry = entry.next()) {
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
      list = selector.isExact() ? selector.streamIn(table).receives() : table.maskedReceives;
    } else {
      anyGateReceives[selector.space() & SPACE_BITS]++;
      list =
          selector.isExact()
              ? anyGate(selector.space(), selector.value()).receives()
              : maskedReceives;
    }
    receive.sequence = nextSequence++;
    receive.region = receive.target == null ? null : buffers.retain(receive.target);
    receive.entry = new IntrusiveList.Entry<>(receive);
    list.append(receive.entry);
    if (receive.isSubscriber()) {
      loop.subscriberAdded();
    }
    receive.handler.posted();
  }

  /** Delivers what is queued for a receive. Then ends it, or reports its demand, if need be. */
  private void serve(PostedReceive receive) {
    TagSelector selector = receive.selector;
    ReceiveTable table = selector.table();
    if (!selector.isExact() && table == null) {
      serveFromAllGates(receive);
    } else if (!selector.isExact() && table != null) {
      serveRoundRobin(receive, table.unexpected);
    } else if (table != null) {
      drain(selector.streamIn(table));
    } else {
      serveRoundRobin(receive, anyGate(selector.space(), selector.value()));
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

  private void serveFromAllGates(PostedReceive receive) {
    int misses = 0;
    ReceiveTable table;
    while (receive.hasDemand() && misses < tables.size() && (table = tables.rotate()) != null) {
      misses = serveOneRound(receive, table.unexpected) ? 0 : misses + 1;
    }
  }

  private void serveRoundRobin(PostedReceive receive, IntrusiveList<ReceiveStream> streams) {
    boolean more = true;
    while (more) {
      more = serveOneRound(receive, streams);
    }
  }

  /** Gives each stream one turn. Returns whether any moved. */
  private boolean serveOneRound(PostedReceive receive, IntrusiveList<ReceiveStream> streams) {
    boolean moved = false;
    ReceiveStream stream;
    for (int left = streams.size();
        left > 0 && receive.hasDemand() && (stream = streams.rotate()) != null;
        left--) {
      for (int i = 0;
          i < MESSAGES_PER_TURN && receive.selector.matches(stream) && deliverHead(stream);
          i++) {
        moved = true;
      }
    }
    return moved;
  }

  /** Offers the head of a stream to a receive. Returns false if the stream has to wait. */
  private boolean deliverHead(ReceiveStream stream) {
    PostedReceive receive = stream.isEmpty() || stream.isDiscarding() ? null : receiveFor(stream);
    if (receive == null) {
      return false;
    }
    byte[] head = stream.peek();
    if (head == null) {
      PendingOffer offer = Objects.requireNonNull(stream.firstOffer());
      PendingOffer next;
      while (receive.target != null && offer.isFillingTarget() && (next = offer.next()) != null) {
        offer = next;
      }
      return offer.offerTo(receive);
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
    if (tag != null && tag.isEmpty() && (tag.receives == null || tag.receives.isEmpty())) {
      tags.remove(space, value);
    }
  }
}
