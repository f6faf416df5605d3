package io.nm4j.ranks.schedule;

import io.nm4j.ranks.reduce.ReductionOrder;

/**
 * Reduces short vectors in the {@link ReductionOrder}, a level in each round. With no root, both
 * subtrees of each node compute its value, which is recursive doubling. With one, the one nearer
 * the root does, which is a binomial tree.
 */
final class TreeReduce extends AccumulatingSchedule {
  private enum Phase {
    /** The rank of a pair that holds no leaf sends its values to the other. */
    SEND_TO_PAIR,
    RECEIVE_FROM_PAIR,
    TREE,
    DONE
  }

  private final int root;
  private final int parity;
  private Phase phase;
  private int distance = 1;

  TreeReduce(int rank, int size, int root, Reduction reduction) {
    super(rank, size, reduction, root == Reduction.EVERY_RANK || root == rank);
    this.root = root;
    parity = everyRank() ? 0 : root % 2;
    if (order().isPaired(rank)) {
      phase = rank % 2 == parity ? Phase.RECEIVE_FROM_PAIR : Phase.SEND_TO_PAIR;
    } else {
      phase = Phase.TREE;
    }
  }

  @Override
  public boolean advance(Round round) {
    if (phase == Phase.TREE) {
      combine(round);
      return advanceInTree(round);
    }
    if (phase == Phase.DONE) {
      adoptIncoming();
      return finish(round, reduction.divisor());
    }
    if (phase == Phase.SEND_TO_PAIR) {
      send(round, pairedRank());
    }
    if (phase == Phase.RECEIVE_FROM_PAIR || everyRank()) {
      receive(round, pairedRank());
    }
    phase = phase == Phase.RECEIVE_FROM_PAIR ? Phase.TREE : Phase.DONE;
    return true;
  }

  private boolean advanceInTree(Round round) {
    ReductionOrder order = order();
    if (distance == order.leaves()) {
      boolean sendsResult = everyRank() && order.isPaired(rank);
      if (sendsResult) {
        send(round, pairedRank());
      }
      phase = Phase.DONE;
      return sendsResult || advance(round);
    }
    int leaf = order.leafOf(rank);
    int peer = order.rankOfLeaf(leaf ^ distance, parity);
    boolean lastStep = !everyRank() && ((leaf ^ order.leafOf(root)) & distance) != 0;
    if (everyRank() || lastStep) {
      send(round, peer);
    }
    if (lastStep) {
      phase = Phase.DONE;
    } else {
      receive(round, peer);
    }
    distance *= 2;
    return true;
  }

  private ReductionOrder order() {
    return new ReductionOrder(size);
  }

  private boolean everyRank() {
    return root == Reduction.EVERY_RANK;
  }

  private int pairedRank() {
    return rank ^ 1;
  }
}
