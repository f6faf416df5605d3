package io.nm4j.ibverbs;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.time.Timers;
import io.nm4j.srq.CompletionPump;
import io.nm4j.srq.ReceivePool;
import io.nm4j.udconnect.connect.QueuePairInfo;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Rejection;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayDeque;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A context's reliable connections, by queue pair number. Owned by the engine. */
final class RcLinkTable implements AutoCloseable {
  /** Is told when a link comes into use or leaves it. */
  interface Owner {
    PortConfig port();

    /** A link's first packet is about to be delivered. */
    void firstPacket(RcLink link);

    /** Offers the engine a link that a peer dialled. */
    @Nullable LinkListener offer(RcLink link);

    /** A link is out of use, and must not be handed out any more. */
    void draining(RcLink link, @Nullable Rejection tellPeer);
  }

  /** Links that wait this long, while no buffer comes back, get overflow buffers. */
  private static final long STARVED_NANOS = MILLISECONDS.toNanos(20);

  final RcQueuePairs queuePairs;
  final DriverHost host;
  final Counter failures;
  final long tickNanos;

  private final PoolSizes sizes;
  private final SendPool sends;
  private final ReceivePool receives;
  private final QueuePairDrainer drainer;
  private final Timers.Timer ticker;
  private final Timers.Timer starvationCheck;
  private final Int2ObjectHashMap<RcLink> byQueuePair = new Int2ObjectHashMap<>();

  /** Links whose failed claim can be retried. First in, first out, so each gets buffers. */
  private final ArrayDeque<RcLink> waiters = new ArrayDeque<>();

  private final ArrayDeque<RcLink> owingCredits = new ArrayDeque<>();
  private final ReceiveShares shares;
  private final Counter received;
  private final Counter queuePairCount;
  private final Counter errors;
  private int serial;
  private boolean waiterServed;

  RcLinkTable(
      DriverHost host,
      PoolSizes sizes,
      RcQueuePairs queuePairs,
      SendPool sends,
      ReceivePool receives,
      CompletionPump pump,
      KeepaliveTiming timing) {
    this.host = host;
    shares = new ReceiveShares(receives);
    this.sizes = sizes;
    this.queuePairs = queuePairs;
    this.sends = sends;
    this.receives = receives;
    drainer = new QueuePairDrainer(host.timers(), pump, timing.graceNanos(), this::destroy);
    tickNanos = timing.tickNanos();
    ticker = host.timers().timer(this::tick);
    starvationCheck = host.timers().timer(this::growIfStarved);
    received = host.counters().counter("ibverbs.receives");
    queuePairCount = host.counters().counter("ibverbs.queue.pairs");
    errors = host.counters().counter("ibverbs.completions.failed");
    failures = host.counters().counter("ibverbs.connections.failed");
  }

  /** Creates an inactive link whose queue pair is in the state INIT. */
  RcLink open(Owner owner) throws RefusedException {
    if (size() >= sizes.peers()) {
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
      queuePair = queuePairs.create(owner.port());
    } catch (VerbsException e) {
      throw new RefusedException(
          Rejection.NO_RESOURCES,
          e.getMessage() + "; if the locked-memory limit is used up, " + RegisteredMemory.REMEDY);
    }
    try {
      QueuePairInfo info =
          new QueuePairInfo(
              queuePair.number(), host.random().nextInt(1 << 24), queuePairs.readsServed());
      PacketCredits credits = new PacketCredits(shares, queuePair);
      SendQueue queue = new SendQueue(queuePair, sends, credits, sizes.sendDepth(), ++serial);
      RcLink link = new RcLink(this, owner, queuePair, info, queue, credits);
      byQueuePair.put(queuePair.number(), link);
      queuePairCount.increment();
      return link;
    } catch (OutOfMemoryError e) {
      byQueuePair.remove(queuePair.number());
      queuePairs.destroy(queuePair);
      throw new RefusedException(Rejection.NO_RESOURCES, "no heap is left for a connection");
    }
  }

  int size() {
    return byQueuePair.size();
  }

  @Nullable RcLink find(int queuePair) {
    return byQueuePair.get(queuePair);
  }

  /** Takes a completion of a reliable queue pair, whose link may have gone. */
  void completed(Completions batch, int index, @Nullable RcLink link) {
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
      boolean grants = batch.hasImmediate(index);
      int length = batch.length(index);
      if (grants) {
        link.grantReceived(batch.immediate(index));
      }
      if (length > 0 || !grants) {
        received.increment();
        link.received(receives.memory((int) id), ReceivePool.offset((int) id), length);
      }
    }
    receives.recycle((int) id, status == Status.SUCCESS);
  }

  /** Sends the grants that no reply has carried since the last poll, and returns their count. */
  int returnCredits() {
    int count = owingCredits.size();
    for (int i = 0; i < count; i++) {
      RcLink link = owingCredits.remove();
      link.owesCredits = false;
      link.returnCredits();
    }
    return count;
  }

  /** Does the work deferred to the end of a batch of completions, and returns its count. */
  int poll() {
    receives.repost();
    int work = drainer.poll();
    for (int turns = waiters.size(); turns > 0 && sends.freeBuffers() > 0; turns--) {
      RcLink link = waiters.remove();
      link.waiting = false;
      waiterServed = true;
      link.writable();
      work++;
    }
    return work;
  }

  /** Whether {@link #poll} has work that no completion will announce. */
  boolean hasWork() {
    return drainer.isDraining()
        || !owingCredits.isEmpty()
        || (!waiters.isEmpty() && sends.freeBuffers() > 0);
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

  /** The port has gone down, or has come back. */
  void portChanged(boolean up) {
    List.copyOf(byQueuePair.values()).forEach(link -> link.pathChanged(up));
  }

  /** The device says that a failed queue pair will take no more shared receives. */
  void lastWqeReached(QueuePair queuePair) {
    RcLink link = byQueuePair.get(queuePair.number());
    // If it is not draining yet, a failed completion is on its way with a better reason.
    if (link != null && link.queuePair.equals(queuePair)) {
      drainer.flushed(link);
    }
  }

  /** Ends every link at once, for a context whose completion queue can no longer be read. */
  void failAll(String reason) {
    List<RcLink> links = List.copyOf(byQueuePair.values());
    links.forEach(link -> link.fail(reason));
    drainer.close();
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
    starvationCheck.cancel();
    drainer.close();
    waiters.clear();
    try (CloseStack cleanup = new CloseStack()) {
      byQueuePair.values().forEach(link -> cleanup.add(link.queuePair));
    }
    queuePairCount.add(-size());
    byQueuePair.clear();
  }

  void startKeepalives() {
    if (!ticker.isSet()) {
      ticker.setIn(tickNanos);
    }
  }

  void oweCredits(RcLink link) {
    if (!link.owesCredits) {
      link.owesCredits = true;
      owingCredits.add(link);
    }
  }

  void addWaiter(RcLink link) {
    if (!link.waiting) {
      link.waiting = true;
      waiters.add(link);
      if (!starvationCheck.isSet()) {
        waiterServed = false;
        starvationCheck.setIn(STARVED_NANOS);
      }
    }
  }

  void drain(RcLink link, @Nullable Rejection tellPeer) {
    link.owner.draining(link, tellPeer);
    drainer.begin(link);
  }

  private void growIfStarved() {
    if (waiters.isEmpty()) {
      return;
    }
    boolean starved = !waiterServed && sends.freeBuffers() == 0;
    waiterServed = false;
    starvationCheck.setIn(starved && !sends.grow(size()) ? tickNanos : STARVED_NANOS);
  }

  private void tick() {
    sends.shrinkIfIdle();
    shares.nextPeriod();
    boolean watching = false;
    // A copy, since a listener may dial.
    for (RcLink link : List.copyOf(byQueuePair.values())) {
      watching |= link.tick();
      link.reportLateKeepalive();
    }
    if (watching) {
      ticker.setIn(tickNanos);
    }
  }

  private void destroy(RcLink link) {
    byQueuePair.remove(link.info().queuePair());
    queuePairCount.add(-1);
    try {
      queuePairs.destroy(link.queuePair);
    } finally {
      link.sends.failPending();
      link.reportLoss();
      sends.shrinkIfIdle();
    }
  }
}
