package io.nm4j.core.protocol.rma;

import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.RmaOperation;
import io.nm4j.core.strategy.PacketWriter;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * One gate's operations on its peer's memory. They take turns, one fragment each. Owned by the
 * engine.
 */
public final class RmaInitiator {
  /**
   * Becomes an exception only when it is signalled, since stack traces for a full queue are large.
   */
  static final Failure REVOKED = Failure.closed("revoked");

  private final RmaEndpoint gate;
  private final EventLoop loop;
  private final Set<RmaRequest> open = new LinkedHashSet<>();
  private final ArrayDeque<RmaRequest> ready = new ArrayDeque<>(0);
  private final LeaseWaiters awaitingLease = new LeaseWaiters();
  private final ArrayDeque<RmaRequest> changed = new ArrayDeque<>(0);
  private final FragmentSender fragments;

  /** Cancels since the queues were last searched. */
  private int stale;

  RmaInitiator(RmaEndpoint gate) {
    this.gate = gate;
    loop = gate.regions.loop;
    fragments = new FragmentSender(gate, this);
  }

  /** The peer's engine answers the oldest fragment that it was sent. */
  public void result(boolean allowed, MemorySegment memory, long offset, int length) {
    fragments.result(allowed, memory, offset, length);
  }

  void add(RmaRequest request) {
    loop.operationOpened();
    open.add(request);
    request.region = gate.regions.retain(request.spec.local());
    request.failure = gate.ended;
    request.queued = true;
    ready.add(request);
    gate.connect.run();
    dropStopped(gate.ended != null);
  }

  /** Ends an operation at once. The queues are purged only when half of their entries are stale. */
  void cancelled(RmaRequest request) {
    if (request.queued) {
      dequeue(request);
      stale++;
    }
    dropStopped(2 * stale > ready.size() + awaitingLease.size());
  }

  /** The lease on a window has been granted, or has ended. */
  void leaseChanged(long window) {
    ready.addAll(awaitingLease.remove(window));
    gate.scheduleWrite.run();
  }

  void denied(long window) {
    for (RmaRequest request : awaitingLease.remove(window)) {
      request.fail(REVOKED);
      dequeue(request);
    }
    gate.scheduleWrite.run();
  }

  /** Part of an operation must be issued again. */
  void requeue(RmaRequest request) {
    if (!request.queued) {
      request.queued = true;
      ready.addFirst(request);
    }
  }

  /** An operation may have finished. */
  void changed(RmaRequest request) {
    changed.add(request);
  }

  void write(PacketWriter writer) {
    fragments.checkFence();
    issueFragments(writer);
    if (awaitingLease.hasUnrequested()) {
      awaitingLease.requestNext(window -> gate.imports().requestLease(writer, window));
    }
  }

  /** Issues fragments until the link is full, or the most that may be in flight are. */
  private void issueFragments(PacketWriter writer) {
    RmaRequest request;
    while (!ready.isEmpty() && fragments.hasRoom() && (request = ready.poll()) != null) {
      ImportedLease lease = gate.imports().get(request.spec.window());
      if (request.isStopped()) {
        dequeue(request);
      } else if (lease == null || lease.recalled) {
        awaitingLease.add(request, lease == null);
      } else if (!isPermitted(request, lease) || request.spec.length() == 0) {
        dequeue(request);
      } else if (needsLostRail(request, lease)) {
        doWithoutRail(request, lease);
      } else if (!fragments.issue(writer, request, lease)) {
        ready.addFirst(request);
        return;
      } else if (request.hasUnissued()) {
        ready.add(request);
      } else {
        dequeue(request);
      }
    }
  }

  /** Tells the subscribers of the operations that have finished. */
  void runCompletions() {
    RmaRequest request;
    while ((request = changed.poll()) != null) {
      boolean released = !request.queued && request.fragments == 0;
      boolean last = released && open.remove(request);
      if (last && request.region != null) {
        request.region.release();
      }
      if ((released || gate.ended != null) && !request.signalled) {
        request.signalled = true;
        gate.pending.decrementAndGet();
        loop.operationClosed();
        if (!request.isCancelled()) {
          request.handler.finished(
              request.failure == REVOKED ? revoked() : request.failure, request.result);
        }
      }
      if (last) {
        request.handler.memoryReleased();
      }
    }
  }

  /** Fails every operation. Those that a device still holds stay open until it lets go. */
  void end(Failure why) {
    for (RmaRequest request : open) {
      if (request.queued || request.fragments > 0) {
        request.fail(why);
        changed.add(request);
      }
    }
    fragments.end();
    dropStopped(true);
    runCompletions();
  }

  private boolean isPermitted(RmaRequest request, ImportedLease lease) {
    RmaOperation spec = request.spec;
    RuntimeException refusal = null;
    if (!lease.holds(spec.offset(), spec.length())) {
      refusal = RmaOperation.outside(spec.offset(), spec.length(), lease.size);
    } else if (spec.kind() != Operation.READ && !lease.allows(MemoryWindow.WRITABLE)) {
      refusal = new UnsupportedOperationException("the window is read-only");
    } else if (spec.isAtomic() && spec.offset() % Long.BYTES != 0) {
      refusal =
          new IllegalArgumentException(
              "an atomic operation needs an offset that is a multiple of 8, not " + spec.offset());
    }
    if (refusal != null) {
      request.fail(Failure.caller(refusal));
    }
    return refusal == null;
  }

  /** Whether only a device could serve it, and no rail leads to that device now. */
  private boolean needsLostRail(RmaRequest request, ImportedLease lease) {
    return (lease.source || (request.spec.isAtomic() && lease.allows(MemoryWindow.RDMA_ATOMICS)))
        && !fragments.goesByRdma(request, lease);
  }

  /** A message is pulled in chunks instead. An atomic operation gets a lease on other terms. */
  private void doWithoutRail(RmaRequest request, ImportedLease lease) {
    if (lease.source) {
      request.fail(Failure.lost("no rail can read the peer's buffer"));
      dequeue(request);
    } else {
      gate.imports().revoked(lease.id);
      awaitingLease.add(request, false);
    }
  }

  private void dequeue(RmaRequest request) {
    request.queued = false;
    changed.add(request);
  }

  private void dropStopped(boolean search) {
    if (search) {
      stale = 0;
      List<RmaRequest> stopped = ready.stream().filter(RmaRequest::isStopped).toList();
      ready.removeAll(Set.copyOf(stopped));
      stopped.forEach(this::dequeue);
      awaitingLease.removeStopped().forEach(this::dequeue);
    }
    gate.scheduleWrite.run();
  }

  private static Failure revoked() {
    return Failure.caller(
        new IllegalStateException("the window has been closed, or is not this peer's"));
  }
}
