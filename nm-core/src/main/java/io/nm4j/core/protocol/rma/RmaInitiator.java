package io.nm4j.core.protocol.rma;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.RmaOperation;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One gate's operations on its peer's memory. Each is split into fragments, and they take turns. A
 * fragment is an RDMA request where the lease allows, and otherwise a frame that the peer's engine
 * serves. Owned by the engine.
 */
public final class RmaInitiator {
  /**
   * Becomes an exception only when it is signalled, since stack traces for a full queue are large.
   */
  private static final Failure REVOKED = Failure.closed("revoked");

  /** Bytes in flight, which is how far a message can be held up behind them. */
  private static final int MAX_BYTES_IN_FLIGHT = 4 * Rdma.REQUEST_BYTES;

  private final RmaEndpoint gate;
  private final EventLoop loop;
  private final int limit;
  private final AtomicInteger pending = new AtomicInteger();
  private final Set<RmaRequest> open = new LinkedHashSet<>();
  private final ArrayDeque<RmaRequest> ready = new ArrayDeque<>(0);
  private final LeaseWaiters awaitingLease = new LeaseWaiters();
  private final ArrayDeque<RmaRequest> changed = new ArrayDeque<>(0);
  private final ArrayDeque<Fragment> served = new ArrayDeque<>(0);
  private final Counter byRdma;
  private final Counter byEngine;
  private final Counter direct;
  private final Counter copied;
  private @Nullable Failure ended;
  private int fragments;
  private int bytes;

  /** Cancels since the queues were last searched. */
  private int stale;

  private record Fragment(RmaRequest request, long position, int length) {}

  RmaInitiator(RmaEndpoint gate, int limit, Counters counters) {
    this.gate = gate;
    this.limit = limit;
    loop = gate.regions.loop;
    byRdma = counters.counter("access.rdma");
    byEngine = counters.counter("access.served");
    direct = counters.counter("bytes.direct");
    copied = counters.counter("bytes.copied");
  }

  /** The peer's engine answers the oldest fragment that it was sent. */
  public void result(boolean allowed, MemorySegment memory, long offset, int length) {
    Fragment fragment = served.poll();
    if (fragment == null && ended != null) {
      return;
    }
    if (fragment == null || (allowed && length != answerLength(fragment))) {
      throw new MalformedException("a result that answers no request");
    }
    if (allowed) {
      copyIn(fragment, memory, offset);
    } else {
      fail(fragment.request, REVOKED);
    }
    done(fragment);
  }

  void start(RmaRequest request) {
    if (pending.incrementAndGet() > limit) {
      pending.decrementAndGet();
      request.handler.finished(
          Failure.limit(
              limit + " one-sided operations are pending on one gate, which is the send.limit"),
          0);
      request.handler.memoryReleased();
      return;
    }
    loop.execute(
        () -> {
          loop.operationOpened();
          open.add(request);
          request.region = gate.regions.retain(request.spec.local());
          request.failure = ended;
          request.queued = true;
          ready.add(request);
          gate.connect.run();
          dropStopped(ended != null);
        });
  }

  /** Ends an operation at once. The queues are purged only when half of their entries are stale. */
  void cancelled(RmaRequest request) {
    loop.execute(
        () -> {
          if (request.queued) {
            dequeue(request);
            stale++;
          }
          dropStopped(2 * stale > ready.size() + awaitingLease.size());
        });
  }

  /** The lease on a window has been granted, or has ended. */
  void leaseChanged(long window) {
    ready.addAll(awaitingLease.remove(window));
    gate.scheduleWrite.run();
  }

  void denied(long window) {
    for (RmaRequest request : awaitingLease.remove(window)) {
      fail(request, REVOKED);
      dequeue(request);
    }
    gate.scheduleWrite.run();
  }

  void write(PacketWriter writer) {
    issueFragments(writer);
    if (awaitingLease.hasUnrequested()) {
      awaitingLease.requestNext(window -> gate.imports().requestLease(writer, window));
    }
  }

  /** Issues fragments until the link is full, or the most that may be in flight are. */
  private void issueFragments(PacketWriter writer) {
    RmaRequest request;
    while (fragments < RmaTarget.MAX_REQUESTS
        && bytes < MAX_BYTES_IN_FLIGHT
        && (request = ready.poll()) != null) {
      ImportedLease lease = gate.imports().get(request.spec.window());
      if (request.isStopped()) {
        dequeue(request);
      } else if (lease == null || lease.recalled) {
        awaitingLease.add(request, lease == null);
      } else if (!isPermitted(request, lease) || request.spec.length() == 0) {
        dequeue(request);
      } else if (!issue(writer, request, lease)) {
        ready.addFirst(request);
        return;
      } else if (request.issued < request.spec.length()) {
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
      if ((released || ended != null) && !request.signalled) {
        request.signalled = true;
        pending.decrementAndGet();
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
    ended = why;
    for (RmaRequest request : open) {
      if (request.queued || request.fragments > 0) {
        fail(request, why);
        changed.add(request);
      }
    }
    List.copyOf(served).forEach(this::done);
    served.clear();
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
      fail(request, Failure.caller(refusal));
    }
    return refusal == null;
  }

  private boolean issue(PacketWriter writer, RmaRequest request, ImportedLease lease) {
    Rdma rdma = gate.rdma;
    int term = request.spec.isAtomic() ? MemoryWindow.RDMA_ATOMICS : MemoryWindow.BY_RDMA;
    return (rdma != null && lease.isReadByRdma() && lease.allows(term))
        ? post(writer, rdma, request, lease)
        : sendFrame(writer, request);
  }

  private boolean post(PacketWriter writer, Rdma rdma, RmaRequest request, ImportedLease lease) {
    BufferClaim claim = writer.claimWhole();
    if (claim == null) {
      return false;
    }
    RmaOperation spec = request.spec;
    MemorySegment claimed = claim.memory();
    long at = claim.offset();
    Rdma.Registration local =
        request.region == null ? null : request.region.registrations.in(rdma.domain());
    Fragment fragment =
        nextFragment(request, local == null ? Frame.EAGER_LIMIT : Rdma.REQUEST_BYTES);
    if (local == null && !copyOut(fragment, claimed, at)) {
      writer.cancelClaim();
      return true;
    }
    begin(fragment);
    lease.requests++;
    byRdma.increment();
    direct.add(local == null ? 0 : fragment.length);
    rdma.post(
        new Rdma.Request(
            spec.kind(),
            local,
            local == null ? claimed.address() + at : spec.local().address() + fragment.position,
            fragment.length,
            lease.address + spec.offset() + fragment.position,
            lease.key,
            spec.operand(),
            spec.swap()),
        succeeded -> {
          lease.requests--;
          if (!succeeded) {
            fail(request, Failure.lost("the RDMA device could not reach the peer's memory"));
          } else if (local == null) {
            copyIn(fragment, claimed, at);
          }
          done(fragment);
        });
    return true;
  }

  private boolean sendFrame(PacketWriter writer, RmaRequest request) {
    RmaOperation spec = request.spec;
    Fragment fragment = nextFragment(request, Frame.EAGER_LIMIT);
    int type = RmaTarget.frameType(spec.kind());
    int payload = RmaTarget.payloadBytes(type, fragment.length);
    long at =
        writer.begin(
            type, 0, fragment.length, spec.window(), spec.offset() + fragment.position, payload);
    if (at < 0) {
      return false;
    }
    if (spec.isAtomic()) {
      writer.memory().set(WORD, at, spec.operand());
      writer.memory().set(WORD, at + Long.BYTES, spec.swap());
    }
    if (copyOut(fragment, writer.memory(), at)) {
      writer.end(payload);
      begin(fragment);
      served.add(fragment);
      byEngine.increment();
    }
    return true;
  }

  private static Fragment nextFragment(RmaRequest request, int most) {
    return new Fragment(
        request, request.issued, (int) Math.min(most, request.spec.length() - request.issued));
  }

  /** Copies out what a write sends. False if the operation has stopped instead. */
  private boolean copyOut(Fragment fragment, MemorySegment to, long offset) {
    RmaRequest request = fragment.request;
    if (request.spec.kind() != Operation.WRITE) {
      return true;
    }
    copied.add(fragment.length);
    return request.copy(request.spec.local(), fragment.position, to, offset, fragment.length);
  }

  private void copyIn(Fragment fragment, MemorySegment from, long offset) {
    RmaRequest request = fragment.request;
    if (request.spec.isAtomic()) {
      request.result = from.get(WORD, offset);
    } else if (request.spec.kind() == Operation.READ) {
      copied.add(fragment.length);
      request.copy(from, offset, request.spec.local(), fragment.position, fragment.length);
    }
  }

  private static int answerLength(Fragment fragment) {
    return fragment.request.spec.kind() == Operation.WRITE ? 0 : fragment.length;
  }

  private void begin(Fragment fragment) {
    fragment.request.issued += fragment.length;
    fragment.request.fragments++;
    fragments++;
    bytes += fragment.length;
  }

  private void done(Fragment fragment) {
    fragments--;
    bytes -= fragment.length;
    if (--fragment.request.fragments == 0) {
      changed.add(fragment.request);
    }
    gate.scheduleWrite.run();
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

  private static void fail(RmaRequest request, Failure why) {
    request.failure = Objects.requireNonNullElse(request.failure, why);
  }

  private static Failure revoked() {
    return Failure.caller(
        new IllegalStateException("the window has been closed, or is not this peer's"));
  }
}
