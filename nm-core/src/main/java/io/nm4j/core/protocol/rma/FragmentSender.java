package io.nm4j.core.protocol.rma;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.protocol.rma.RmaRequest.Range;
import io.nm4j.core.rail.RdmaRails;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.RmaOperation;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;

/**
 * The fragments of one gate's one-sided operations that are in flight. A fragment is an RDMA
 * request where the lease and the rails allow, and otherwise a frame that the peer's engine serves.
 * Owned by the engine.
 *
 * <p>A read whose rail fails is made again at once. A write is made again only when the peer has
 * closed that rail, or the first one might land later. An atomic operation is never made again.
 */
final class FragmentSender {
  /** Smaller than a request may be, so that the rails finish a message at about the same time. */
  private static final int STRIPE_BYTES = Rdma.REQUEST_BYTES / 4;

  /** An operation that breaks one rail after another is not tried for ever. */
  private static final int MAX_FAILURES = 16 * RmaTarget.MAX_REQUESTS;

  private record Fragment(RmaRequest request, ImportedLease lease, Range part) {}

  private final RmaEndpoint gate;
  private final RmaInitiator initiator;
  private final BufferClaim claim = new BufferClaim();
  private final ArrayDeque<Fragment> served = new ArrayDeque<>(0);
  private final ArrayDeque<Fragment> awaitingFence = new ArrayDeque<>(0);
  private int fragments;
  private int bytes;

  FragmentSender(RmaEndpoint gate, RmaInitiator initiator) {
    this.gate = gate;
    this.initiator = initiator;
  }

  boolean hasRoom() {
    RdmaRails rails = gate.rdma;
    int count = rails == null ? 0 : rails.count(-1);
    return served.size() < RmaTarget.MAX_REQUESTS
        && fragments < Math.max(1, count) * RmaTarget.MAX_REQUESTS
        && (rails == null || count == 0 || bytes < rails.window());
  }

  /** Whether a rail can carry an operation as an RDMA request. */
  boolean goesByRdma(RmaRequest request, ImportedLease lease) {
    return gate.rdma != null && gate.rdma.count(lease.domainsFor(request.spec)) > 0;
  }

  /** Issues the next fragment of an operation. Returns false if the link is full. */
  boolean issue(PacketWriter writer, RmaRequest request, ImportedLease lease) {
    RdmaRails rails = gate.rdma;
    return (rails != null && goesByRdma(request, lease))
        ? post(writer, rails, request, lease)
        : sendFrame(writer, request, lease);
  }

  /** The peer's engine answers the oldest fragment that it was sent. */
  void result(boolean allowed, MemorySegment memory, long offset, int length) {
    Fragment fragment = served.poll();
    if (fragment == null && gate.ended != null) {
      return;
    }
    if (fragment == null || (allowed && length != answerLength(fragment))) {
      throw new MalformedException("a result that answers no request");
    }
    if (allowed) {
      copyIn(fragment, memory, offset);
    } else {
      fragment.request.fail(RmaInitiator.REVOKED);
    }
    done(fragment);
  }

  /** Settles the fragments whose rails the peer has closed. */
  void checkFence() {
    if (!awaitingFence.isEmpty() && gate.rdma != null && gate.rdma.isFenced()) {
      List.copyOf(awaitingFence).forEach(this::retry);
      awaitingFence.clear();
    }
  }

  /** Forgets the fragments that no device holds. */
  void end() {
    List.copyOf(served).forEach(this::done);
    List.copyOf(awaitingFence).forEach(this::done);
    served.clear();
    awaitingFence.clear();
  }

  private boolean post(
      PacketWriter writer, RdmaRails rails, RmaRequest request, ImportedLease lease) {
    RmaOperation spec = request.spec;
    int domains = lease.domainsFor(spec);
    int most =
        request.region == null
            ? Frame.EAGER_LIMIT
            : rails.count(domains) > 1 ? STRIPE_BYTES : Rdma.REQUEST_BYTES;
    writer.flush();
    RdmaRails.Slot slot = rails.claim(domains, request.nextPart(most).length(), claim);
    if (slot == null) {
      return false;
    }
    MemorySegment claimed = claim.memory();
    long at = claim.offset();
    Rdma.Registration local =
        request.region == null ? null : request.region.registrations.in(slot.domain());
    Range part = request.nextPart(local == null ? Frame.EAGER_LIMIT : most);
    Fragment fragment = new Fragment(request, lease, part);
    if (local == null && !copyOut(fragment, claimed, at)) {
      slot.cancel();
      return true;
    }
    begin(fragment);
    gate.byRdma.increment();
    gate.direct.add(local == null ? 0 : part.length());
    slot.post(
        new Rdma.Request(
            spec.kind(),
            local,
            local == null ? claimed.address() + at : spec.local().address() + part.position(),
            part.length(),
            lease.address + spec.offset() + part.position(),
            lease.key(slot.peerDomain()),
            spec.operand(),
            spec.swap()),
        succeeded -> {
          if (!succeeded) {
            failed(fragment, rails);
            return;
          }
          if (local == null) {
            copyIn(fragment, claimed, at);
          }
          request.failedFragments = 0;
          done(fragment);
        });
    return true;
  }

  private void failed(Fragment fragment, RdmaRails rails) {
    RmaRequest request = fragment.request;
    if (!rails.canFailOver() || gate.ended != null || ++request.failedFragments > MAX_FAILURES) {
      request.fail(Failure.lost("the RDMA device could not reach the peer's memory"));
      done(fragment);
    } else if (request.spec.kind() == Operation.READ) {
      retry(fragment);
    } else {
      awaitingFence.add(fragment);
      gate.scheduleWrite.run();
    }
  }

  private void retry(Fragment fragment) {
    if (fragment.request.spec.isAtomic()) {
      fragment.request.fail(
          Failure.outcomeUnknown(
              "a rail failed under an atomic operation, which was applied once or not at all;"
                  + " the gate is still open"));
    } else {
      fragment.request.issueAgain(fragment.part);
      initiator.requeue(fragment.request);
    }
    done(fragment);
  }

  private boolean sendFrame(PacketWriter writer, RmaRequest request, ImportedLease lease) {
    RmaOperation spec = request.spec;
    Range part = request.nextPart(Frame.EAGER_LIMIT);
    Fragment fragment = new Fragment(request, lease, part);
    int type = RmaTarget.frameType(spec.kind());
    int payload = RmaTarget.payloadBytes(type, part.length());
    long at =
        writer.begin(
            type, 0, part.length(), spec.window(), spec.offset() + part.position(), payload);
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
      gate.byEngine.increment();
    }
    return true;
  }

  /** Copies out what a write sends. False if the operation has stopped instead. */
  private boolean copyOut(Fragment fragment, MemorySegment to, long offset) {
    RmaRequest request = fragment.request;
    Range part = fragment.part;
    if (request.spec.kind() != Operation.WRITE) {
      return true;
    }
    gate.copied.add(part.length());
    return request.copy(request.spec.local(), part.position(), to, offset, part.length());
  }

  private void copyIn(Fragment fragment, MemorySegment from, long offset) {
    RmaRequest request = fragment.request;
    Range part = fragment.part;
    if (request.spec.isAtomic()) {
      request.result = from.get(WORD, offset);
    } else if (request.spec.kind() == Operation.READ) {
      gate.copied.add(part.length());
      request.copy(from, offset, request.spec.local(), part.position(), part.length());
    }
  }

  private static int answerLength(Fragment fragment) {
    return fragment.request.spec.kind() == Operation.WRITE ? 0 : fragment.part.length();
  }

  private void begin(Fragment fragment) {
    fragment.request.issue(fragment.part);
    fragment.request.fragments++;
    fragment.lease.requests++;
    fragments++;
    bytes += fragment.part.length();
  }

  private void done(Fragment fragment) {
    fragment.lease.requests--;
    fragments--;
    bytes -= fragment.part.length();
    if (--fragment.request.fragments == 0) {
      initiator.changed(fragment.request);
    }
    gate.scheduleWrite.run();
  }
}
