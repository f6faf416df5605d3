package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** Short parts go up a binomial tree, and long ones straight to the root. */
public final class Gather extends StepSchedule {
  static final int SHORT_LIMIT = 4096;

  /** Only the root uses {@code into}. */
  public static Schedule of(int rank, int size, int root, MemorySegment part, Destination into) {
    return size <= DIRECT_RANKS
        ? new DirectExchange(rank, size, DirectExchange.EVERY_RANK, root, _ -> part, into)
        : new Gather(rank, size, root, part, into);
  }

  private Gather(int rank, int size, int root, MemorySegment part, Destination into) {
    super(rank, size);
    BinomialTree tree = BinomialTree.of(rank, root, size);
    // This rank's subtree, itself first.
    Parts parts = new Parts(tree.span(), SHORT_LIMIT);
    parts.set(0, part);
    then(
        round -> {
          for (int d = tree.farthestChild(); d > 0; d /= 2) {
            parts.receive(round, rankAt(rank, d), Parts.range(d, d + tree.child(d).span()));
          }
        });
    if (tree.isRoot()) {
      thenWithEveryPeer(
          (round, peer, _) -> parts.deliver(round, rankAt(peer, -root), peer, into, peer));
      then(round -> round.copy(part, into.placeOwn(rank, part)));
    } else {
      then(round -> round.send(rankAt(rank, -tree.parentDistance()), parts.pack(_ -> true)));
      if (parts.isLong(0)) {
        then(round -> round.send(root, part));
      }
    }
  }
}
