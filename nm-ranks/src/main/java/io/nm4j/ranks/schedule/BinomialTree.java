package io.nm4j.ranks.schedule;

/**
 * One rank's position in a binomial tree. The root is at 0, and the subtree of a position is the
 * {@link #span} consecutive positions that start with it.
 */
record BinomialTree(int position, int size) {
  static BinomialTree of(int rank, int root, int size) {
    return new BinomialTree(Math.floorMod(rank - root, size), size);
  }

  boolean isRoot() {
    return position == 0;
  }

  /** This position minus the parent's. */
  int parentDistance() {
    return Integer.lowestOneBit(position);
  }

  int span() {
    return isRoot() ? size : Math.min(parentDistance(), size - position);
  }

  /** Children are at this distance, half of it, and so on down to 1. Zero for a leaf. */
  int farthestChild() {
    return Integer.highestOneBit(span() - 1);
  }

  BinomialTree child(int distance) {
    return new BinomialTree(position + distance, size);
  }
}
