package io.nm4j.ibverbs;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.time.Timers;
import io.nm4j.srq.CompletionPump;
import io.nm4j.srq.ReceivePool;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Rejection;
import io.nm4j.udconnect.connect.Terms;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayDeque;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A context's reliable connections, by queue pair number. Owned by the engine. */
final class Connections implements AutoCloseable {
  /** How connections come into use and leave it. */
  interface Owner {
    /** A link's first packet is about to be delivered. */
    void firstHeard(RcLink link);

    /** Offers the engine a link that a peer dialled. */
    @Nullable LinkListener offer(RcLink link);

    /** A link is out of use, and must not be handed out any more. */
    void retiring(RcLink link, boolean tellPeer);
  }

  final RcQueuePairs queuePairs;

  private final DriverHost host;
  private final Owner owner;
  private final Sizing sizing;
  private final SendPool sends;
  private final ReceivePool receives;
  private final Retirement retirement;
  private final long tickNanos;
  private final Timers.Timer ticker;
  private final Int2ObjectHashMap<RcLink> byQueuePair = new Int2ObjectHashMap<>();

  /** Links whose failed claim is worth repeating. They take turns, so none starves of buffers. */
  private final ArrayDeque<RcLink> line = new ArrayDeque<>();

  private final Counter received;
  private final Counter queuePairCount;
  private final Counter errors;
  private final Counter failures;
  private int serial;

  Connections(
      DriverHost host,
      Owner owner,
      Sizing sizing,
      RcQueuePairs queuePairs,
      SendPool sends,
      ReceivePool receives,
      CompletionPump pump,
      Liveness liveness) {
    this.host = host;
    this.owner = owner;
    this.sizing = sizing;
    this.queuePairs = queuePairs;
    this.sends = sends;
    this.receives = receives;
    retirement = new Retirement(host.timers(), pump, liveness.graceNanos(), this::destroy);
    tickNanos = liveness.tickNanos();
    ticker = host.timers().timer(this::tick);
    received = host.counters().counter("ibverbs.receives");
    queuePairCount = host.counters().counter("ibverbs.queue.pairs");
    errors = host.counters().counter("ibverbs.completions.failed");
    failures = host.counters().counter("ibverbs.connections.failed");
  }

  /** Makes a hidden link whose queue pair is in the state INIT. */
  RcLink open() throws RefusedException {
    if (size() >= sizing.peers()) {
      throw new RefusedException(
          Rejection.PEER_LIMIT,
          "this port has %d connections, which is all that ib.peers and its device allow"
              .formatted(size()));
    }
    if (!queuePairs.canReceive()) {
      throw new RefusedException(
          Rejection.PEER_LIMIT,
          "this port has no SRQ, and its %d connections hold all receive buffers; raise ib.memory"
              .formatted(size()));
    }
    QueuePair queuePair;
    try {
      queuePair = queuePairs.create();
    } catch (VerbsException e) {
      throw new RefusedException(
          Rejection.NO_RESOURCES,
          e.getMessage() + "; if the locked-memory limit is used up, " + RegisteredMemory.REMEDY);
    }
    Terms terms =
        new Terms(queuePair.number(), host.random().nextInt(1 << 24), queuePairs.readsServed());
    SendQueue queue = new SendQueue(queuePair, sends, sizing.sendDepth(), ++serial);
    RcLink link = new RcLink(this, queuePair, terms, queue);
    byQueuePair.put(queuePair.number(), link);
    queuePairCount.increment();
    return link;
  }

  int size() {
    return byQueuePair.size();
  }

  /** Takes a completion of a reliable queue pair. */
  void completed(Completions batch, int index, int queuePair) {
    RcLink link = byQueuePair.get(queuePair);
    long id = batch.id(index);
    Status status = batch.status(index);
    if (status != Status.SUCCESS) {
      errors.increment();
    }
    if (SendQueue.isSend(id)) {
      if (link != null) {
        link.sent(id, status);
      }
      return;
    }
    if (link != null && status != Status.SUCCESS) {
      link.fail(status);
    } else if (link != null && batch.kind(index) == Completions.Kind.RECEIVE) {
      received.increment();
      link.received(receives.memory(), ReceivePool.offset((int) id), batch.length(index));
    }
    receives.recycle((int) id, status == Status.SUCCESS);
  }

  /** Does what waits for the end of a batch of completions, and returns a count of it. */
  int poll() {
    receives.repost();
    int work = retirement.poll();
    for (int turns = line.size(); turns > 0 && sends.freeBuffers() > 0; turns--) {
      RcLink link = line.remove();
      link.inLine = false;
      link.writable();
      work++;
    }
    return work;
  }

  /** Whether {@link #poll} has work that no completion will announce. */
  boolean hasWork() {
    return retirement.isDraining() || (!line.isEmpty() && sends.freeBuffers() > 0);
  }

  boolean settled() {
    return byQueuePair.values().stream().noneMatch(RcLink::isClosing);
  }

  /** The device says that a queue pair has failed. */
  void failed(QueuePair queuePair, String reason) {
    RcLink link = byQueuePair.get(queuePair.number());
    if (link != null && link.queuePair.equals(queuePair)) {
      link.fail(reason);
    }
  }

  /** The device says that a failed queue pair will take no more shared receives. */
  void lastReceiveTaken(QueuePair queuePair) {
    RcLink link = byQueuePair.get(queuePair.number());
    // If it is not retiring yet, a failed completion is on its way with a better reason.
    if (link != null && link.queuePair.equals(queuePair)) {
      retirement.flushed(link);
    }
  }

  /** Ends every link at once, for a context whose completion queue can no longer be read. */
  void failAll(String reason) {
    List<RcLink> links = List.copyOf(byQueuePair.values());
    links.forEach(link -> link.fail(reason));
    retirement.close();
    for (RcLink link : links) {
      try {
        destroy(link);
      } catch (VerbsException e) {
        // The port is already known to have failed, and its device moves no more data.
      }
    }
  }

  @Override
  public void close() {
    ticker.cancel();
    retirement.close();
    line.clear();
    try (Teardown teardown = new Teardown()) {
      byQueuePair.values().forEach(link -> teardown.add(link.queuePair));
    }
    queuePairCount.add(-size());
    byQueuePair.clear();
  }

  void firstHeard(RcLink link) {
    owner.firstHeard(link);
  }

  @Nullable LinkListener offer(RcLink link) {
    return owner.offer(link);
  }

  void countFailure() {
    failures.increment();
  }

  void shown() {
    if (!ticker.isSet()) {
      ticker.setIn(tickNanos);
    }
  }

  void line(RcLink link) {
    if (!link.inLine) {
      link.inLine = true;
      line.add(link);
    }
  }

  void retire(RcLink link, boolean tellPeer) {
    owner.retiring(link, tellPeer);
    retirement.begin(link);
  }

  private void tick() {
    boolean watching = false;
    for (RcLink link : byQueuePair.values()) {
      watching |= link.tick();
    }
    if (watching) {
      ticker.setIn(tickNanos);
    }
  }

  private void destroy(RcLink link) {
    byQueuePair.remove(link.terms().queuePair());
    queuePairCount.add(-1);
    try {
      queuePairs.destroy(link.queuePair);
    } finally {
      link.sends.abandon();
      link.reportLoss();
    }
  }
}
