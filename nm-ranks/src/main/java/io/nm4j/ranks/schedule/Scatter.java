package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;

/** Short parts go down a binomial tree, and long ones straight from the root. */
public final class Scatter extends StepSchedule<byte[]> {
  /** This rank's subtree, itself first. */
  private final Parts parts;

  /** Only the root's parts are read. */
  public Scatter(int rank, int size, int root, List<byte[]> all) {
    super(rank, size);
    BinomialTree tree = BinomialTree.of(rank, root, size);
    parts = new Parts(tree.span(), Gather.SHORT_LIMIT);
    if (tree.isRoot()) {
      for (int position = 0; position < size; position++) {
        parts.set(position, all.get(rankAt(root, position)));
      }
    } else {
      int parent = rankAt(rank, -tree.parentDistance());
      then(round -> round.receive(parent, packed -> parts.unpack(packed, 0, tree.span())));
    }
    then(
        round -> {
          for (int d = tree.farthestChild(); d > 0; d /= 2) {
            round.send(rankAt(rank, d), parts.pack(d, d + tree.child(d).span()));
          }
        });
    if (tree.isRoot()) {
      thenWithEveryPeer(
          (round, peer, _) -> {
            if (parts.isLong(rankAt(peer, -root))) {
              round.send(peer, MemorySegment.ofArray(parts.get(rankAt(peer, -root))));
            }
          });
    } else {
      then(
          round -> {
            if (parts.isLong(0)) {
              round.receive(root, parts.allocate(0));
            }
          });
    }
  }

  @Override
  public byte[] result() {
    return parts.get(0);
  }
}
