package io.nm4j.ranks.schedule;

/**
 * Reduces short arrays along the {@link Bracketing}, a level in each round. With no root, both
 * sides of each join compute it, which is recursive doubling. With one, the side nearer the root
 * does, which is a binomial tree.
 */
final class TreeReduce<A> extends Accumulator<A> {
  private enum Phase {
    /** The rank of a pair that holds no leaf hands its values over. */
    FOLLOW,
    PAIR,
    CLIMB,
    DONE
  }

  private final int root;
  private final int parity;
  private Phase phase;
  private int distance = 1;

  TreeReduce(int rank, int size, int root, Reduction<A> reduction) {
    super(rank, size, reduction);
    this.root = root;
    parity = everyRank() ? 0 : root % 2;
    if (bracketing().isPaired(rank)) {
      phase = rank % 2 == parity ? Phase.PAIR : Phase.FOLLOW;
    } else {
      phase = Phase.CLIMB;
    }
  }

  @Override
  public boolean advance(Round round) {
    if (phase == Phase.CLIMB) {
      combine();
      return climb(round);
    }
    if (phase == Phase.DONE) {
      adoptIncoming();
      return false;
    }
    if (phase == Phase.FOLLOW) {
      send(round, mate());
    }
    if (phase == Phase.PAIR || everyRank()) {
      receive(round, mate());
    }
    phase = phase == Phase.PAIR ? Phase.CLIMB : Phase.DONE;
    return true;
  }

  private boolean climb(Round round) {
    Bracketing bracketing = bracketing();
    if (distance == bracketing.leaves()) {
      boolean handsBack = everyRank() && bracketing.isPaired(rank);
      if (handsBack) {
        send(round, mate());
      }
      phase = Phase.DONE;
      return handsBack;
    }
    int leaf = bracketing.leafOf(rank);
    int peer = bracketing.holder(leaf ^ distance, parity);
    boolean leaves = !everyRank() && ((leaf ^ bracketing.leafOf(root)) & distance) != 0;
    if (everyRank() || leaves) {
      send(round, peer);
    }
    if (leaves) {
      phase = Phase.DONE;
    } else {
      receive(round, peer);
    }
    distance *= 2;
    return true;
  }

  private Bracketing bracketing() {
    return new Bracketing(size);
  }

  private boolean everyRank() {
    return root == Reduction.EVERY_RANK;
  }

  private int mate() {
    return rank ^ 1;
  }

  @Override
  public A result() {
    return everyRank() || root == rank ? value() : nothing();
  }
}
