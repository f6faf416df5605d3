package io.nm4j.ranks.schedule;

/**
 * One rank's place in a binomial tree. Places count from the root, which is 0, and the subtree of a
 * place is the {@link #span} places that start with it.
 */
record Tree(int place, int size) {
  static Tree of(int rank, int root, int size) {
    return new Tree(Math.floorMod(rank - root, size), size);
  }

  boolean isRoot() {
    return place == 0;
  }

  /** How many places back the parent is. */
  int parentDistance() {
    return Integer.lowestOneBit(place);
  }

  int span() {
    return isRoot() ? size : Math.min(parentDistance(), size - place);
  }

  /** Children are this many places on, and half of that, down to 1. Zero for a leaf. */
  int farthestChild() {
    return Integer.highestOneBit(span() - 1);
  }

  Tree child(int distance) {
    return new Tree(place + distance, size);
  }
}
