package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;

/** Short parts go down a binomial tree, and long ones straight from the root. */
public final class Scatter extends StepSchedule {
  /** Only the root reads {@code outgoing}. A rank's own part is part 0 of {@code into}. */
  public static Schedule of(
      int rank, int size, int root, IntFunction<MemorySegment> outgoing, Destination into) {
    return size <= DIRECT_RANKS
        ? new DirectExchange(rank, size, root, DirectExchange.EVERY_RANK, outgoing, into)
        : new Scatter(rank, size, root, outgoing, into);
  }

  private Scatter(
      int rank, int size, int root, IntFunction<MemorySegment> outgoing, Destination into) {
    super(rank, size);
    BinomialTree tree = BinomialTree.of(rank, root, size);
    // This rank's subtree, itself first.
    Parts parts = new Parts(tree.span(), Gather.SHORT_LIMIT);
    if (tree.isRoot()) {
      for (int position = 0; position < size; position++) {
        parts.set(position, outgoing.apply(rankAt(root, position)));
      }
    } else {
      then(round -> parts.receive(round, rankAt(rank, -tree.parentDistance()), _ -> true));
    }
    then(
        round -> {
          for (int d = tree.farthestChild(); d > 0; d /= 2) {
            round.send(rankAt(rank, d), parts.pack(Parts.range(d, d + tree.child(d).span())));
          }
        });
    if (tree.isRoot()) {
      thenWithEveryPeer(
          (round, peer, _) -> {
            if (parts.isLong(rankAt(peer, -root))) {
              round.send(peer, outgoing.apply(peer));
            }
          });
      then(round -> round.copy(outgoing.apply(rank), into.placeOwn(0, outgoing.apply(rank))));
    } else {
      then(round -> parts.deliver(round, 0, root, into, 0));
    }
  }
}
