package io.nm4j.ranks.schedule;

/**
 * Reduces short arrays along the {@link Bracketing}, a level in each round. With no root, both
 * sides of each join compute it, which is recursive doubling. With one, the side nearer the root
 * does, which is a binomial tree.
 */
final class TreeReduce<A> extends Accumulator<A> {
  private final int root;

  TreeReduce(int rank, int size, int root, Reduction<A> reduction) {
    super(rank, size, reduction);
    this.root = root;
    var bracketing = new Bracketing(size);
    boolean everyRank = root == Reduction.EVERY_RANK;
    int parity = everyRank ? 0 : root % 2;
    int mate = rank ^ 1;
    boolean paired = bracketing.isPaired(rank);
    if (paired && rank % 2 != parity) {
      then(round -> send(round, mate));
      if (everyRank) {
        then(round -> receive(round, mate));
        then(_ -> adoptIncoming());
      }
      return;
    }
    if (paired) {
      then(round -> receive(round, mate));
      thenCombine(mate);
    }
    int leaf = bracketing.leafOf(rank);
    for (int distance = 1; distance < bracketing.leaves(); distance *= 2) {
      int peer = bracketing.holder(leaf ^ distance, parity);
      if (!everyRank && ((leaf ^ bracketing.leafOf(root)) & distance) != 0) {
        then(round -> send(round, peer));
        return;
      }
      then(
          round -> {
            if (everyRank) {
              send(round, peer);
            }
            receive(round, peer);
          });
      thenCombine(peer);
    }
    if (paired && everyRank) {
      then(round -> send(round, mate));
    }
  }

  @Override
  public A result() {
    return root == Reduction.EVERY_RANK || root == rank ? value() : nothing();
  }
}
