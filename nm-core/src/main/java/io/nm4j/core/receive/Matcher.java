package io.nm4j.core.receive;

import io.nm4j.core.counter.Wait;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.memory.Regions;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.table.Chain;
import io.nm4j.core.table.TagMap;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each message of a node to the oldest receive that has demand for it. An exact receive, from
 * one gate or any, is found by hash; only masks are searched. Owned by the engine.
 *
 * <p>Callbacks cannot change these tables: what they start or cancel takes effect after they
 * return.
 */
public final class Matcher {
  /** Messages that one stream delivers before the next has its turn. */
  private static final int BURST = 16;

  private static final int SPACE_BITS = 15;

  final Loop loop;
  final Arrival arrival = new Arrival();
  final Assembly assembly;

  /** Gates whose peers hold messages back until they hear of demand. */
  final Set<Inbox> starved = new LinkedHashSet<>();

  private final Regions regions;
  private final TagMap<Topic> topics = new TagMap<>();
  private final Chain<Receive> masked = new Chain<>();
  private final Chain<InStream> waiting = new Chain<>();

  /** By the low bits of the tag space, so that a job's standing receive costs users no lookup. */
  private final int[] anyGateReceives = new int[SPACE_BITS + 1];

  private long nextAge;
  private @Nullable Failure ended;
  private Obsolete obsolete = (_, _, _) -> false;

  /** Knows the tags on which no receive will ever be started again. */
  public interface Obsolete {
    boolean test(Inbox inbox, int space, long tag);
  }

  /** One tag across all gates. */
  private static final class Topic {
    final Chain<Receive> receives = new Chain<>();
    final Chain<InStream> waiting = new Chain<>();
  }

  public Matcher(Loop loop, Regions regions, long messageLimit) {
    this.regions = regions;
    this.loop = loop;
    this.assembly = new Assembly(this, messageLimit);
  }

  /** The one object through which every message is shown. */
  public Arrival arrival() {
    return arrival;
  }

  /** Ends the any-gate receives, now and later. Every inbox must have been emptied. */
  public void end(Failure why) {
    ended = why;
    masked.snapshot().forEach(receive -> receive.fail(why));
    for (Topic topic : topics.snapshot()) {
      topic.receives.snapshot().forEach(receive -> receive.fail(why));
    }
  }

  /** From now on, a small message that finds no receive on such a tag is dropped. */
  public void dropWhen(Obsolete obsolete) {
    this.obsolete = obsolete;
  }

  /** Drops the small messages whose tags have become obsolete since. Not from a callback. */
  public void dropObsolete() {
    for (InStream stream : waiting.snapshot()) {
      while (stream.head() != null && isObsolete(stream)) {
        stream.inbox.dequeue(stream);
      }
    }
  }

  boolean isObsolete(InStream stream) {
    return obsolete.test(stream.inbox, stream.space, stream.tag);
  }

  /** Tells of each any-gate receive. It changes nothing. */
  public void waits(Consumer<Wait> report) {
    for (Topic topic : topics.snapshot()) {
      topic.receives.snapshot().forEach(receive -> report.accept(receive.waiting()));
    }
    masked.snapshot().forEach(receive -> report.accept(receive.waiting()));
  }

  /** The oldest receive with demand for this stream. */
  @Nullable Receive wanting(InStream stream) {
    return find(stream, true);
  }

  /** The oldest receive for this stream, with demand or not: no other can come before it. */
  @Nullable Receive oldest(InStream stream) {
    return find(stream, false);
  }

  private @Nullable Receive find(InStream stream, boolean wanting) {
    Receive best = first(stream.receives, stream, wanting, null);
    if (!stream.inbox.masked.isEmpty()) {
      best = first(stream.inbox.masked, stream, wanting, best);
    }
    if (anyGateReceives[stream.space & SPACE_BITS] != 0) {
      Topic topic = topics.get(stream.space, stream.tag);
      best = topic == null ? best : first(topic.receives, stream, wanting, best);
      best = first(masked, stream, wanting, best);
    }
    return best;
  }

  private static @Nullable Receive first(
      Chain<Receive> receives, InStream stream, boolean wanting, @Nullable Receive rival) {
    for (var place = receives.first(); place != null; place = place.next()) {
      Receive receive = place.member();
      if ((!wanting || receive.wants())
          && (receives == stream.receives || receive.selector.matches(stream))) {
        return rival != null && rival.age < receive.age ? rival : receive;
      }
    }
    return rival;
  }

  /** Acts on a receive that is new, has more demand, or is over. */
  void update(Receive receive) {
    if (!receive.isOpen()) {
      Transfer interrupted = receive.filling;
      remove(receive);
      if (interrupted != null && interrupted.release(receive)) {
        drain(interrupted.stream);
      }
      return;
    }
    if (receive.place == null) {
      register(receive);
    }
    serve(receive);
  }

  private void register(Receive receive) {
    Selector selector = receive.selector;
    Inbox inbox = selector.inbox();
    Chain<Receive> chain;
    if (inbox != null) {
      inbox.use();
      chain =
          selector.isExact()
              ? inbox.stream(selector.space(), selector.value()).receives
              : inbox.masked;
    } else {
      anyGateReceives[selector.space() & SPACE_BITS]++;
      chain = selector.isExact() ? topic(selector.space(), selector.value()).receives : masked;
    }
    receive.age = nextAge++;
    receive.region = receive.target == null ? null : regions.retain(receive.target);
    receive.place = new Chain.Place<>(receive);
    chain.append(receive.place);
    if (!receive.isStanding()) {
      loop.operationOpened();
    }
    receive.registered();
  }

  void remove(Receive receive) {
    if (receive.place == null || !receive.place.isChained()) {
      return;
    }
    receive.place.leave();
    if (!receive.isStanding()) {
      loop.operationClosed();
    }
    receive.unregistered();
    if (receive.region != null) {
      receive.region.release();
    }
    Selector selector = receive.selector;
    Inbox inbox = selector.inbox();
    if (inbox == null) {
      anyGateReceives[selector.space() & SPACE_BITS]--;
      forgetIfUnused(selector.space(), selector.value());
    } else if (selector.isExact()) {
      inbox.forgetIfUnused(inbox.stream(selector.space(), selector.value()));
    }
  }

  /** Delivers what is queued for a receive, then sees to whatever it still lacks. */
  private void serve(Receive receive) {
    Selector selector = receive.selector;
    Inbox inbox = selector.inbox();
    if (!selector.isExact()) {
      serveInTurn(receive, inbox == null ? waiting : inbox.waiting);
    } else if (inbox != null) {
      drain(inbox.stream(selector.space(), selector.value()));
    } else {
      serveInTurn(receive, topic(selector.space(), selector.value()).waiting);
    }
    if (!receive.isOpen()) {
      return;
    }
    if (inbox != null) {
      inbox.unserved(receive);
    } else if (ended != null) {
      receive.fail(ended);
    } else if (!starved.isEmpty()) {
      starved.forEach(gate -> gate.ask(receive));
    }
  }

  private void serveInTurn(Receive receive, Chain<InStream> streams) {
    int fruitless = 0;
    InStream stream;
    while (receive.wants() && fruitless < streams.size() && (stream = streams.rotate()) != null) {
      int delivered = 0;
      while (delivered < BURST && receive.selector.matches(stream) && advance(stream)) {
        delivered++;
      }
      fruitless = delivered == 0 ? fruitless + 1 : 0;
    }
  }

  /** Delivers from a stream for as long as anyone has demand. */
  void drain(InStream stream) {
    boolean more = true;
    while (more) {
      more = advance(stream);
    }
  }

  /** Tries to be rid of the head of a stream. False if it has to wait. */
  private boolean advance(InStream stream) {
    if (stream.isEmpty()) {
      return false;
    }
    Receive receive = wanting(stream);
    if (receive == null) {
      return false;
    }
    byte[] head = stream.head();
    if (head == null) {
      return stream.transfer != null && stream.transfer.offerTo(receive);
    }
    boolean consumed = receive.offer(arrival.given(stream, head));
    arrival.clear();
    if (consumed) {
      stream.inbox.dequeue(stream);
    }
    return true;
  }

  /** Makes a stream that now holds something visible to wider receives. */
  void list(InStream stream) {
    if (!stream.isListedAsWaiting()) {
      InStream.Backlog backlog = stream.backlog();
      waiting.append(backlog.inNode);
      stream.inbox.waiting.append(backlog.inGate);
      topic(stream.space, stream.tag).waiting.append(backlog.inTopic);
    }
  }

  void unlist(InStream stream) {
    InStream.Backlog backlog = stream.backlog();
    backlog.inNode.leave();
    backlog.inGate.leave();
    backlog.inTopic.leave();
    forgetIfUnused(stream.space, stream.tag);
  }

  private Topic topic(int space, long tag) {
    Topic topic = topics.get(space, tag);
    if (topic == null) {
      topic = new Topic();
      topics.put(space, tag, topic);
    }
    return topic;
  }

  private void forgetIfUnused(int space, long tag) {
    Topic topic = topics.get(space, tag);
    if (topic != null && topic.receives.isEmpty() && topic.waiting.isEmpty()) {
      topics.remove(space, tag);
    }
  }
}
