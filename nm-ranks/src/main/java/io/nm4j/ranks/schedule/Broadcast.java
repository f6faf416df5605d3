package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/**
 * Short data goes down a binomial tree. For long data only the length does; then the root gives one
 * block to each other rank, and they exchange blocks, so no rank sends or receives it twice over.
 */
public final class Broadcast extends Script<byte[]> {
  private final int root;
  private final Parts data;

  /** Only the root's data is read. */
  public Broadcast(int rank, int size, int root, byte[] bytes) {
    super(rank, size);
    this.root = root;
    this.data = new Parts(1, Blocks.worthSplitting(size));
    Tree tree = Tree.of(rank, root, size);
    if (tree.isRoot()) {
      data.set(0, bytes);
    } else {
      int parent = after(rank, -tree.parentDistance());
      then(round -> round.receive(parent, bundle -> data.unbundle(bundle, 0, 1)));
    }
    then(
        round -> {
          MemorySegment bundle = data.bundle(0, 1);
          for (int distance = tree.farthestChild(); distance > 0; distance /= 2) {
            round.send(after(rank, distance), bundle);
          }
          if (data.isLong(0)) {
            spread(tree.isRoot() ? MemorySegment.ofArray(bytes) : data.allocate(0));
          }
        });
  }

  private void spread(MemorySegment whole) {
    if (rank == root) {
      thenWithEveryPeer((round, to, _) -> round.send(to, block(whole, to)));
      return;
    }
    then(round -> round.receive(root, block(whole, rank)));
    thenWithEveryPeer(
        (round, to, from) -> {
          if (to != root) {
            round.send(to, block(whole, rank));
          }
          if (from != root) {
            round.receive(from, block(whole, from));
          }
        });
  }

  private MemorySegment block(MemorySegment whole, int owner) {
    return new Blocks((int) whole.byteSize(), size - 1).of(whole, after(owner, -root) - 1, 1);
  }

  @Override
  public byte[] result() {
    return data.get(0);
  }
}
