package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;

/** Short parts go up a binomial tree, and long ones straight to the root. */
public final class Gather extends StepSchedule<List<byte[]>> {
  static final int SHORT_LIMIT = 4096;

  private final int root;

  /** This rank's subtree, itself first. */
  private final Parts parts;

  public Gather(int rank, int size, int root, byte[] part) {
    super(rank, size);
    this.root = root;
    BinomialTree tree = BinomialTree.of(rank, root, size);
    parts = new Parts(tree.span(), SHORT_LIMIT);
    parts.set(0, part);
    then(
        round -> {
          for (int d = tree.farthestChild(); d > 0; d /= 2) {
            int first = d;
            int end = d + tree.child(d).span();
            round.receive(rankAt(rank, d), packed -> parts.unpack(packed, first, end));
          }
        });
    if (tree.isRoot()) {
      thenWithEveryPeer(
          (round, peer, _) -> {
            if (parts.isLong(rankAt(peer, -root))) {
              round.receive(peer, parts.allocate(rankAt(peer, -root)));
            }
          });
    } else {
      then(round -> round.send(rankAt(rank, -tree.parentDistance()), parts.pack(0, tree.span())));
      if (parts.isLong(0)) {
        then(round -> round.send(root, MemorySegment.ofArray(part)));
      }
    }
  }

  @Override
  public List<byte[]> result() {
    return rank == root ? parts.toList(-root, 1) : List.of();
  }
}
