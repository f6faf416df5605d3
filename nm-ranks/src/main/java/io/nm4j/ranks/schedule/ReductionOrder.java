package io.nm4j.ranks.schedule;

import java.util.List;

/**
 * The order in which the values of all ranks are combined. It depends on their number alone, so a
 * floating-point result has the same bits whatever the algorithm, the root or the timing.
 *
 * <p>The first ranks are paired until a power of two of leaves is left, and the leaves form a
 * balanced tree. For six ranks: {@code ((0 1) (2 3)) (4 5)}.
 */
record ReductionOrder(int size) {
  int leaves() {
    return Integer.highestOneBit(size);
  }

  boolean isPaired(int rank) {
    return rank < 2 * pairs();
  }

  int leafOf(int rank) {
    return isPaired(rank) ? rank / 2 : rank - pairs();
  }

  /** The rank that holds a leaf. Of a pair, it is the one with this parity. */
  int rankOfLeaf(int leaf, int parity) {
    return leaf < pairs() ? 2 * leaf + parity : leaf + pairs();
  }

  /** Combines one array for each rank into the first of them. */
  <A> void combine(List<A> arrays, Combiner<A> combiner) {
    for (int rank = 0; isPaired(rank); rank += 2) {
      combiner.combine(arrays.get(rank), arrays.get(rank + 1), arrays.get(rank));
    }
    for (int distance = 1; distance < leaves(); distance *= 2) {
      for (int leaf = 0; leaf < leaves(); leaf += 2 * distance) {
        A lower = arrays.get(rankOfLeaf(leaf, 0));
        combiner.combine(lower, arrays.get(rankOfLeaf(leaf + distance, 0)), lower);
      }
    }
  }

  private int pairs() {
    return size - leaves();
  }
}
