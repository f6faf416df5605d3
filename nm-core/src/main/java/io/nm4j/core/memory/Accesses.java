package io.nm4j.core.memory;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One gate's operations on its peer's memory. Each is cut into pieces, and they take turns. A piece
 * is an RDMA request where the lease allows, and otherwise a frame that the peer's engine serves.
 * Owned by the engine.
 */
public final class Accesses {
  /** Becomes an exception only when it is signalled: a full queue of those would fill a heap. */
  private static final Failure REVOKED = Failure.closed("revoked");

  /** Bytes in flight, which is how far a message can be held up behind them. */
  private static final int WINDOW_BYTES = 4 * Rdma.REQUEST_BYTES;

  private final GateMemory gate;
  private final Loop loop;
  private final int limit;
  private final AtomicInteger pending = new AtomicInteger();
  private final Set<Access> open = new LinkedHashSet<>();
  private final ArrayDeque<Access> ready = new ArrayDeque<>(0);
  private final ArrayDeque<Access> awaitingLease = new ArrayDeque<>(0);
  private final ArrayDeque<Access> changed = new ArrayDeque<>(0);
  private final ArrayDeque<Piece> served = new ArrayDeque<>(0);
  private final Counter byRdma;
  private final Counter byEngine;
  private final Counter direct;
  private final Counter copied;
  private @Nullable Failure ended;
  private int pieces;
  private int bytes;

  /** Cancels since the queues were last searched. */
  private int stale;

  private record Piece(Access access, long position, int length) {}

  Accesses(GateMemory gate, int limit, Counters counters) {
    this.gate = gate;
    this.limit = limit;
    loop = gate.regions.loop;
    byRdma = counters.counter("access.rdma");
    byEngine = counters.counter("access.served");
    direct = counters.counter("bytes.direct");
    copied = counters.counter("bytes.copied");
  }

  /** The peer's engine answers the oldest piece that it was sent. */
  public void result(boolean allowed, MemorySegment memory, long offset, int length) {
    Piece piece = served.poll();
    if (piece == null && ended != null) {
      return;
    }
    if (piece == null || (allowed && length != answerLength(piece))) {
      throw new MalformedException("a result that answers no request");
    }
    if (allowed) {
      collect(piece, memory, offset);
    } else {
      fail(piece.access, REVOKED);
    }
    done(piece);
  }

  void start(Access access) {
    if (pending.incrementAndGet() > limit) {
      pending.decrementAndGet();
      access.finished(
          Failure.limit(
              limit + " one-sided operations are pending on one gate, which is the send.limit"),
          0);
      access.quiet();
      return;
    }
    loop.execute(
        () -> {
          loop.operationOpened();
          open.add(access);
          access.region = gate.regions.retain(access.spec.local());
          access.failure = ended;
          access.queued = true;
          ready.add(access);
          gate.use.run();
          dropStopped(ended != null);
        });
  }

  /** The operation ends at once, but stays in its queue until half of those there are like it. */
  void cancelled(Access access) {
    loop.execute(
        () -> {
          if (access.queued) {
            dequeue(access);
            stale++;
          }
          dropStopped(2 * stale > ready.size() + awaitingLease.size());
        });
  }

  void leasesChanged() {
    ready.addAll(awaitingLease);
    awaitingLease.clear();
    gate.wantsToWrite.run();
  }

  void denied(long window) {
    awaitingLease.stream()
        .filter(access -> access.spec.window() == window)
        .forEach(access -> fail(access, REVOKED));
    leasesChanged();
  }

  /** Issues pieces until the link or the window is full. */
  void write(PacketWriter writer) {
    Access access;
    while (pieces < Server.MAX_REQUESTS
        && bytes < WINDOW_BYTES
        && (access = ready.poll()) != null) {
      Import lease = gate.imports().get(access.spec.window());
      if (access.isStopped()) {
        dequeue(access);
      } else if (lease == null || lease.recalled) {
        if (lease == null && !gate.imports().ask(writer, access.spec.window())) {
          ready.addFirst(access);
          return;
        }
        awaitingLease.add(access);
      } else if (!permit(access, lease) || access.spec.length() == 0) {
        dequeue(access);
      } else if (!issue(writer, access, lease)) {
        ready.addFirst(access);
        return;
      } else if (access.issued < access.spec.length()) {
        ready.add(access);
      } else {
        dequeue(access);
      }
    }
  }

  /** Tells the subscribers of the operations that have finished. */
  void signal() {
    Access access;
    while ((access = changed.poll()) != null) {
      boolean quiet = !access.queued && access.pieces == 0;
      boolean last = quiet && open.remove(access);
      if (last && access.region != null) {
        access.region.release();
      }
      if ((quiet || ended != null) && !access.signalled) {
        access.signalled = true;
        pending.decrementAndGet();
        loop.operationClosed();
        if (!access.isCancelled()) {
          access.finished(access.failure == REVOKED ? revoked() : access.failure, access.result);
        }
      }
      if (last) {
        access.quiet();
      }
    }
  }

  /** Fails every operation. Those that a device still holds stay open until it lets go. */
  void end(Failure why) {
    ended = why;
    for (Access access : open) {
      if (access.queued || access.pieces > 0) {
        fail(access, why);
        changed.add(access);
      }
    }
    List.copyOf(served).forEach(this::done);
    served.clear();
    dropStopped(true);
    signal();
  }

  private boolean permit(Access access, Import lease) {
    Access.Spec spec = access.spec;
    RuntimeException refusal = null;
    if (!lease.holds(spec.offset(), spec.length())) {
      refusal = Access.outside(spec.offset(), spec.length(), lease.size);
    } else if (spec.operation() != Operation.READ && !lease.allows(Exposure.WRITABLE)) {
      refusal = new UnsupportedOperationException("the window is read-only");
    } else if (spec.isAtomic() && spec.offset() % Long.BYTES != 0) {
      refusal =
          new IllegalArgumentException(
              "an atomic operation needs an offset that is a multiple of 8, not " + spec.offset());
    }
    if (refusal != null) {
      fail(access, Failure.caller(refusal));
    }
    return refusal == null;
  }

  private boolean issue(PacketWriter writer, Access access, Import lease) {
    Rdma rdma = gate.rdma;
    int term = access.spec.isAtomic() ? Exposure.RDMA_ATOMICS : Exposure.BY_RDMA;
    return (rdma != null && lease.isReadByRdma() && lease.allows(term))
        ? post(writer, rdma, access, lease)
        : ask(writer, access);
  }

  private boolean post(PacketWriter writer, Rdma rdma, Access access, Import lease) {
    BufferClaim claim = writer.lend();
    if (claim == null) {
      return false;
    }
    Access.Spec spec = access.spec;
    MemorySegment loan = claim.memory();
    long at = claim.offset();
    Rdma.Registration local = access.region == null ? null : access.region.local.in(rdma.domain());
    Piece piece = cut(access, local == null ? Frame.EAGER_LIMIT : Rdma.REQUEST_BYTES);
    if (local == null && !supply(piece, loan, at)) {
      writer.giveBack();
      return true;
    }
    begin(piece);
    lease.requests++;
    byRdma.increment();
    direct.add(local == null ? 0 : piece.length);
    rdma.post(
        new Rdma.Request(
            spec.operation(),
            local,
            local == null ? loan.address() + at : spec.local().address() + piece.position,
            piece.length,
            lease.address + spec.offset() + piece.position,
            lease.key,
            spec.operand(),
            spec.swap()),
        succeeded -> {
          lease.requests--;
          if (!succeeded) {
            fail(access, Failure.lost("the RDMA device could not reach the peer's memory"));
          } else if (local == null) {
            collect(piece, loan, at);
          }
          done(piece);
        });
    return true;
  }

  private boolean ask(PacketWriter writer, Access access) {
    Access.Spec spec = access.spec;
    Piece piece = cut(access, Frame.EAGER_LIMIT);
    int type = Server.frameType(spec.operation());
    int payload = Server.payloadBytes(type, piece.length);
    long at =
        writer.begin(type, 0, piece.length, spec.window(), spec.offset() + piece.position, payload);
    if (at < 0) {
      return false;
    }
    if (spec.isAtomic()) {
      writer.memory().set(WORD, at, spec.operand());
      writer.memory().set(WORD, at + Long.BYTES, spec.swap());
    }
    if (supply(piece, writer.memory(), at)) {
      writer.end(payload);
      begin(piece);
      served.add(piece);
      byEngine.increment();
    }
    return true;
  }

  private static Piece cut(Access access, int most) {
    return new Piece(
        access, access.issued, (int) Math.min(most, access.spec.length() - access.issued));
  }

  /** Copies out what a write sends. False if the operation has stopped instead. */
  private boolean supply(Piece piece, MemorySegment to, long offset) {
    Access access = piece.access;
    if (access.spec.operation() != Operation.WRITE) {
      return true;
    }
    copied.add(piece.length);
    return access.copy(access.spec.local(), piece.position, to, offset, piece.length);
  }

  private void collect(Piece piece, MemorySegment from, long offset) {
    Access access = piece.access;
    if (access.spec.isAtomic()) {
      access.result = from.get(WORD, offset);
    } else if (access.spec.operation() == Operation.READ) {
      copied.add(piece.length);
      access.copy(from, offset, access.spec.local(), piece.position, piece.length);
    }
  }

  private static int answerLength(Piece piece) {
    return piece.access.spec.operation() == Operation.WRITE ? 0 : piece.length;
  }

  private void begin(Piece piece) {
    piece.access.issued += piece.length;
    piece.access.pieces++;
    pieces++;
    bytes += piece.length;
  }

  private void done(Piece piece) {
    pieces--;
    bytes -= piece.length;
    if (--piece.access.pieces == 0) {
      changed.add(piece.access);
    }
    gate.wantsToWrite.run();
  }

  private void dequeue(Access access) {
    access.queued = false;
    changed.add(access);
  }

  private void dropStopped(boolean search) {
    if (search) {
      stale = 0;
      for (ArrayDeque<Access> queue : List.of(ready, awaitingLease)) {
        List<Access> stopped = queue.stream().filter(Access::isStopped).toList();
        queue.removeAll(Set.copyOf(stopped));
        stopped.forEach(this::dequeue);
      }
    }
    gate.wantsToWrite.run();
  }

  private static void fail(Access access, Failure why) {
    access.failure = Objects.requireNonNullElse(access.failure, why);
  }

  private static Failure revoked() {
    return Failure.caller(
        new IllegalStateException("the window has been closed, or is not this peer's"));
  }
}
