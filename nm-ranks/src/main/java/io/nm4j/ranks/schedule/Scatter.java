package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;

/** Short parts go down a binomial tree, and long ones straight from the root. */
public final class Scatter extends Script<byte[]> {
  /** This rank's subtree, itself first. */
  private final Parts parts;

  /** Only the root's parts are read. */
  public Scatter(int rank, int size, int root, List<byte[]> all) {
    super(rank, size);
    Tree tree = Tree.of(rank, root, size);
    parts = new Parts(tree.span(), Gather.SHORT);
    if (tree.isRoot()) {
      for (int place = 0; place < size; place++) {
        parts.set(place, all.get(after(root, place)));
      }
    } else {
      int parent = after(rank, -tree.parentDistance());
      then(round -> round.receive(parent, bundle -> parts.unbundle(bundle, 0, tree.span())));
    }
    then(
        round -> {
          for (int d = tree.farthestChild(); d > 0; d /= 2) {
            round.send(after(rank, d), parts.bundle(d, d + tree.child(d).span()));
          }
        });
    if (tree.isRoot()) {
      thenWithEveryPeer(
          (round, peer, _) -> {
            if (parts.isLong(after(peer, -root))) {
              round.send(peer, MemorySegment.ofArray(parts.get(after(peer, -root))));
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
