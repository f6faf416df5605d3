package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/**
 * Short data goes down a binomial tree. For long data only the length does; then the root sends one
 * block to each other rank, and they exchange blocks, so no rank sends or receives twice the data.
 */
public final class Broadcast extends StepSchedule<byte[]> {
  private final int root;
  private final Parts data;

  /** Only the root's data is read. */
  public Broadcast(int rank, int size, int root, byte[] bytes) {
    super(rank, size);
    this.root = root;
    this.data = new Parts(1, Blocks.splitThreshold(size));
    BinomialTree tree = BinomialTree.of(rank, root, size);
    if (tree.isRoot()) {
      data.set(0, bytes);
    } else {
      int parent = rankAt(rank, -tree.parentDistance());
      then(round -> round.receive(parent, packed -> data.unpack(packed, 0, 1)));
    }
    then(
        round -> {
          MemorySegment packed = data.pack(0, 1);
          for (int distance = tree.farthestChild(); distance > 0; distance /= 2) {
            round.send(rankAt(rank, distance), packed);
          }
          if (data.isLong(0)) {
            scatterThenAllGather(tree.isRoot() ? MemorySegment.ofArray(bytes) : data.allocate(0));
          }
        });
  }

  private void scatterThenAllGather(MemorySegment whole) {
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
    return new Blocks((int) whole.byteSize(), size - 1).of(whole, rankAt(owner, -root) - 1, 1);
  }

  @Override
  public byte[] result() {
    return data.get(0);
  }
}
