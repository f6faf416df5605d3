package io.nm4j.ranks.schedule;

import io.nm4j.ranks.reduce.Reducer;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Which ranks of a world share a host, as one rank sees it. Where that saves traffic between hosts,
 * a collective runs within each host, among one leader from each, and within each again. Immutable.
 */
public final class HostLayout {
  private final int rank;

  /** Hosts are numbered in the order of their first ranks. */
  private final int[] hostOf;

  private final int[] leaders;
  private final int[] local;
  private final int localRank;
  private final boolean consecutive;
  private final boolean matchesReductionOrder;

  /** Takes any number for each rank that is the same for the ranks of one host. */
  public HostLayout(int rank, int[] hosts) {
    this.rank = rank;
    Map<Integer, Integer> numbers = new HashMap<>();
    hostOf = new int[hosts.length];
    int[] firstRanks = new int[hosts.length];
    for (int member = 0; member < hosts.length; member++) {
      firstRanks[numbers.size()] = member;
      hostOf[member] = numbers.computeIfAbsent(hosts[member], _ -> numbers.size());
    }
    leaders = Arrays.copyOf(firstRanks, numbers.size());
    local = IntStream.range(0, size()).filter(member -> hostOf[member] == hostOf[rank]).toArray();
    localRank = Arrays.binarySearch(local, rank);
    consecutive =
        IntStream.range(1, size()).allMatch(member -> hostOf[member] >= hostOf[member - 1]);
    matchesReductionOrder =
        Integer.bitCount(size()) == 1
            && size() % leaders.length == 0
            && IntStream.range(0, size())
                .allMatch(member -> hostOf[member] == member / (size() / leaders.length));
  }

  public int size() {
    return hostOf.length;
  }

  public int host() {
    return hostOf[rank];
  }

  public int localRank() {
    return localRank;
  }

  public int localSize() {
    return local.length;
  }

  /** By host only if that gives the bits of the {@link ReductionOrder}. */
  public Schedule allReduce(Reduction whole) {
    Reducer reducer = whole.reducer();
    if (isFlat() || !(matchesReductionOrder || reducer.isOrderFree())) {
      return whole.reduce(rank, size(), Reduction.EVERY_RANK);
    }
    MemorySegment target = whole.target();
    return new Phases()
        .among(
            local,
            new Reduction(reducer, whole.source(), target, 1).reduce(localRank, local.length, 0))
        .amongLeaders(
            leaders,
            new Reduction(reducer, target, target, size())
                .reduce(host(), leaders.length, Reduction.EVERY_RANK))
        .among(local, new Broadcast(localRank, local.length, 0, target));
  }

  public Schedule broadcast(int root, MemorySegment data) {
    if (isFlat()) {
      return new Broadcast(rank, size(), root, data);
    }
    int[] withRoot = leaders.clone();
    withRoot[hostOf[root]] = root;
    return new Phases()
        .amongLeaders(withRoot, new Broadcast(host(), leaders.length, hostOf[root], data))
        .among(
            local,
            new Broadcast(
                localRank, local.length, Arrays.binarySearch(local, withRoot[host()]), data));
  }

  /** By host only if each host's parts are next to each other. */
  public Schedule allGather(MemorySegment own, Partition parts) {
    if (isFlat() || !consecutive) {
      return AllGather.of(rank, size(), own, parts);
    }
    long[] lengths = new long[leaders.length];
    IntStream.range(0, size()).forEach(member -> lengths[hostOf[member]] += parts.length(member));
    Partition byHost = Partition.of(parts.whole, lengths);
    return new Phases()
        .among(
            local, Gather.of(localRank, local.length, 0, own, (part, _) -> parts.part(local[part])))
        .amongLeaders(leaders, AllGather.of(host(), leaders.length, byHost.part(host()), byHost))
        .among(local, new Broadcast(localRank, local.length, 0, parts.whole));
  }

  private boolean isFlat() {
    return leaders.length == 1 || leaders.length == size();
  }

  private final class Phases extends StepSchedule {
    Phases() {
      super(HostLayout.this.rank, hostOf.length);
    }

    Phases among(int[] members, Schedule schedule) {
      thenRun(() -> new Subgroup(members, schedule));
      return this;
    }

    Phases amongLeaders(int[] members, Schedule schedule) {
      return members[host()] == HostLayout.this.rank ? among(members, schedule) : this;
    }
  }
}
