package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/**
 * Which ranks of a world are lost or have left, as this rank knows it. A rank is known to be lost
 * when the gate to it is, so only ranks that are watched are ever found lost. Owned by the engine.
 */
final class Membership {
  private final Communicator comm;
  private final BitSet gone = new BitSet();
  private final BitSet lost = new BitSet();
  private final Int2ObjectHashMap<Failure> reasons = new Int2ObjectHashMap<>();
  private final Sinks.Many<Integer> losses = Sinks.many().replay().all();

  Membership(Communicator comm) {
    this.comm = comm;
  }

  /** Any thread. */
  Flux<Integer> failures() {
    return losses
        .asFlux()
        .doOnSubscribe(_ -> comm.loop.execute(this::watchAll))
        .doOnNext(this::reported);
  }

  void watch(int member) {
    if (member != comm.rank && !gone.get(member)) {
      Failure known = comm.job.watch(comm.jobRankOf(member));
      if (known != null) {
        comm.loop.defer(() -> ended(member, known));
      }
    }
  }

  void watchAll() {
    IntStream.range(0, comm.size).forEach(this::watch);
  }

  /** The gate to a member has ended, or it has closed this world. */
  void ended(int member, Failure why) {
    if (gone.get(member) || member == comm.rank) {
      return;
    }
    gone.set(member);
    reasons.put(member, why);
    if (why.kind() == Failure.Kind.LOST) {
      lost.set(member);
      comm.loop.submit(
          () -> {
            var _ = losses.tryEmitNext(member);
          });
    }
    comm.mailbox.review();
    comm.agreements.review();
  }

  boolean isGone(int member) {
    return gone.get(member);
  }

  boolean isAnyGone() {
    return !gone.isEmpty();
  }

  /** Whether it had other ranks, and all have gone. */
  boolean isAlone() {
    return isAnyGone() && gone.cardinality() == comm.size - 1;
  }

  /** The lowest rank that has not gone. */
  int first() {
    return gone.nextClearBit(0);
  }

  /** A copy. */
  BitSet lost() {
    return (BitSet) lost.clone();
  }

  /** What a call that needs a member fails with, or null if that member is there. */
  @Nullable Failure endOf(int member, String call) {
    Failure why = reasons.get(member);
    return why == null ? null : comm.attributeToRank(member, call, why);
  }

  void close() {
    comm.loop.submit(
        () -> {
          var _ = losses.tryEmitComplete();
        });
  }

  /** A user knows of the loss, so closing the node need not throw for it. Any thread. */
  void reported(int member) {
    comm.job.markLossReported(comm.jobRankOf(member));
  }
}
