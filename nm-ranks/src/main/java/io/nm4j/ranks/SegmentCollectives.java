package io.nm4j.ranks;

import io.nm4j.bridge.NodeAccess;
import io.nm4j.ranks.CallSignature.Call;
import io.nm4j.ranks.reduce.Reducer;
import io.nm4j.ranks.schedule.AllToAll;
import io.nm4j.ranks.schedule.AllToAllInPlace;
import io.nm4j.ranks.schedule.Gather;
import io.nm4j.ranks.schedule.Partition;
import io.nm4j.ranks.schedule.Reduction;
import io.nm4j.ranks.schedule.Scatter;
import io.nm4j.ranks.schedule.Schedule;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Checks the arguments of the collectives on segments, and chooses their schedules. A call that
 * throws takes no place in the world's order. Null for the lengths means equal parts.
 */
record SegmentCollectives(Communicator comm) {
  Mono<Void> broadcast(MemorySegment data, int root) {
    NodeAccess.get().requireUsable(data, comm.checkRank("root", root) != comm.rank);
    return call(
        CallSignature.of(Call.BROADCAST_INTO, root, data.byteSize()),
        comm.hosts.broadcast(root, data),
        null);
  }

  /** Emits {@code result}. The root may be {@link Reduction#EVERY_RANK}. */
  <T> Mono<T> reduce(
      Call call,
      MemorySegment source,
      @Nullable MemorySegment target,
      Type type,
      Op op,
      int root,
      @Nullable T result) {
    Reducer reducer = reducer(source, type, op);
    boolean getsResult = root == Reduction.EVERY_RANK || root == comm.rank;
    MemorySegment into = getsResult ? target(source, target, source.byteSize()) : Schedule.EMPTY;
    Reduction reduction = new Reduction(reducer, source, into, comm.size);
    Schedule schedule =
        switch (call) {
          case ALL_REDUCE -> comm.hosts.allReduce(reduction);
          case SCAN -> reduction.scan(comm.rank, comm.size);
          default -> reduction.reduce(comm.rank, comm.size, root);
        };
    return call(
        CallSignature.of(call, Math.max(0, root), source.byteSize(), type, op), schedule, result);
  }

  Mono<Void> reduceScatter(
      MemorySegment source, MemorySegment target, long @Nullable [] lengths, Type type, Op op) {
    Reducer reducer = reducer(source, type, op);
    Partition parts =
        partition("source", source, lengths, Math.max(type.bytes(), reducer.stride()));
    MemorySegment into =
        target(
            source, target, isSame(source, target) ? source.byteSize() : parts.length(comm.rank));
    long signature =
        CallSignature.of(Call.REDUCE_SCATTER, fingerprint(parts), source.byteSize(), type, op);
    return call(
        signature,
        new Reduction(reducer, source, into, comm.size).reduceScatter(comm.rank, comm.size, parts),
        null);
  }

  Mono<Void> gather(
      MemorySegment source, @Nullable MemorySegment target, long @Nullable [] lengths, int root) {
    NodeAccess.get().requireUsable(source, false);
    boolean isRoot = comm.checkRank("root", root) == comm.rank;
    Partition parts =
        isRoot ? writableParts(target, lengths) : Partition.even(Schedule.EMPTY, 1, 1);
    MemorySegment own = isRoot ? ownPart("source", source, parts) : source;
    return call(
        CallSignature.of(Call.GATHER, root),
        Gather.of(comm.rank, comm.size, root, own, parts),
        null);
  }

  Mono<Void> allGather(MemorySegment source, MemorySegment target, long @Nullable [] lengths) {
    NodeAccess.get().requireUsable(source, false);
    Partition parts = writableParts(target, lengths);
    long signature = CallSignature.of(Call.ALL_GATHER_INTO, fingerprint(parts), target.byteSize());
    return call(signature, comm.hosts.allGather(ownPart("source", source, parts), parts), null);
  }

  Mono<Void> scatter(
      @Nullable MemorySegment source, long @Nullable [] lengths, MemorySegment target, int root) {
    NodeAccess.get().requireUsable(target, true);
    boolean isRoot = comm.checkRank("root", root) == comm.rank;
    MemorySegment all = isRoot ? Objects.requireNonNull(source, "source") : Schedule.EMPTY;
    NodeAccess.get().requireUsable(all, false);
    Partition parts = partition("source", all, isRoot ? lengths : null, 1);
    MemorySegment own = isRoot ? ownPart("target", target, parts) : target;
    return call(
        CallSignature.of(Call.SCATTER, root),
        Scatter.of(comm.rank, comm.size, root, parts::part, (_, _) -> own),
        null);
  }

  Mono<Void> allToAll(
      MemorySegment source,
      long @Nullable [] sent,
      MemorySegment target,
      long @Nullable [] received) {
    NodeAccess.get().requireUsable(source, false);
    Partition outgoing = partition("source", source, sent, 1);
    Partition incoming = writableParts(target, received);
    if (isSame(source, target) && Arrays.equals(sent, received)) {
      return call(
          CallSignature.of(Call.ALL_TO_ALL_IN_PLACE),
          new AllToAllInPlace(comm.rank, comm.size, incoming),
          null);
    }
    requireApart(source, target);
    requireLength(
        "part of the target for this rank", incoming.length(comm.rank), outgoing.length(comm.rank));
    return call(
        CallSignature.of(Call.ALL_TO_ALL),
        AllToAll.of(comm.rank, comm.size, outgoing::part, incoming),
        null);
  }

  private <T> Mono<T> call(long signature, Schedule schedule, @Nullable T result) {
    if (result == null) {
      // This lambda captures nothing, so the call allocates none.
      return CollectiveMono.<T>next(comm, signature, schedule, () -> null);
    }
    return CollectiveMono.<T>next(comm, signature, schedule, () -> result);
  }

  private static Reducer reducer(MemorySegment source, Type type, Op op) {
    NodeAccess.get().requireUsable(source, false);
    Reducer reducer = op.on(type);
    int stride = Math.max(type.bytes(), reducer.stride());
    if (source.byteSize() % stride != 0) {
      throw new IllegalArgumentException(
          "the source has %d bytes, and %s on %s needs a multiple of %d"
              .formatted(source.byteSize(), op, type, stride));
    }
    return reducer;
  }

  private static MemorySegment target(
      MemorySegment source, @Nullable MemorySegment target, long length) {
    NodeAccess.get().requireUsable(Objects.requireNonNull(target, "target"), true);
    requireLength("target", target.byteSize(), length);
    if (!isSame(source, target)) {
      requireApart(source, target);
    }
    return target;
  }

  /**
   * The rank's own part: the segment given, or its place in the whole if that was given instead.
   */
  private MemorySegment ownPart(String role, MemorySegment given, Partition parts) {
    if (isSame(given, parts.whole)) {
      return parts.part(comm.rank);
    }
    requireLength(role, given.byteSize(), parts.length(comm.rank));
    if (given.asOverlappingSlice(parts.whole).isPresent()
        && !isSame(given, parts.part(comm.rank))) {
      requireApart(given, parts.whole);
    }
    return given;
  }

  private Partition writableParts(@Nullable MemorySegment target, long @Nullable [] lengths) {
    NodeAccess.get().requireUsable(Objects.requireNonNull(target, "target"), true);
    return partition("target", target, lengths, 1);
  }

  private Partition partition(
      String role, MemorySegment whole, long @Nullable [] lengths, int unit) {
    long bytes = whole.byteSize();
    if (lengths == null && bytes % ((long) comm.size * unit) != 0) {
      throw new IllegalArgumentException(
          "the %s has %d bytes, which are not %d equal parts%s; give the length of each"
              .formatted(role, bytes, comm.size, unit > 1 ? " of whole elements" : ""));
    } else if (lengths == null) {
      return Partition.even(whole, comm.size, unit);
    }
    long[] own = lengths.clone();
    if (own.length != comm.size
        || Arrays.stream(own).anyMatch(it -> it < 0 || it > bytes || it % unit != 0)
        || Arrays.stream(own).sum() != bytes) {
      throw new IllegalArgumentException(
          "the %s has %d bytes, so it needs %d lengths in bytes that add up to that%s, and not %s"
              .formatted(
                  role,
                  bytes,
                  comm.size,
                  unit > 1 ? ", each a multiple of " + unit : "",
                  Arrays.toString(own)));
    }
    return Partition.of(whole, own);
  }

  /** Lets ranks that disagree on the lengths find out. */
  private int fingerprint(Partition parts) {
    int hash = 0;
    for (int part = 0; part < comm.size; part++) {
      hash = 1_000_003 * hash + Long.hashCode(parts.length(part));
    }
    return hash ^ hash >>> 22;
  }

  private static boolean isSame(MemorySegment one, MemorySegment other) {
    return one.equals(other) && one.byteSize() == other.byteSize();
  }

  private static void requireLength(String role, long actual, long due) {
    if (actual != due) {
      throw new IllegalArgumentException(
          "the %s has %d bytes, and needs %d".formatted(role, actual, due));
    }
  }

  private static void requireApart(MemorySegment source, MemorySegment target) {
    if (source.byteSize() > 0
        && target.byteSize() > 0
        && source.asOverlappingSlice(target).isPresent()) {
      throw new IllegalArgumentException(
          "the source and the target overlap; to work in place, give the same segment for both");
    }
  }
}
