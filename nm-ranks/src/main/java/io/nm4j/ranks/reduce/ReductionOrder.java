package io.nm4j.ranks.reduce;

/**
 * The order in which the values of all ranks are combined. It depends on their number alone, so a
 * floating-point result has the same bits whatever the algorithm, the root or the timing.
 *
 * <p>The first ranks are paired until a power of two of leaves is left, and the leaves form a
 * balanced tree. For six ranks: {@code ((0 1) (2 3)) (4 5)}.
 */
public record ReductionOrder(int size) {
  public int leaves() {
    return Integer.highestOneBit(size);
  }

  public boolean isPaired(int rank) {
    return rank < 2 * pairs();
  }

  public int leafOf(int rank) {
    return isPaired(rank) ? rank / 2 : rank - pairs();
  }

  /** The rank that holds a leaf. Of a pair, it is the one with this parity. */
  public int rankOfLeaf(int leaf, int parity) {
    return leaf < pairs() ? 2 * leaf + parity : leaf + pairs();
  }

  private int pairs() {
    return size - leaves();
  }
}
