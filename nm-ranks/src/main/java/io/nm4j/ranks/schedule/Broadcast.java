package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/**
 * A broadcast whose length every rank knows. Short data goes down a binomial tree. Of long data the
 * root sends one block to each other rank, and they exchange blocks, so no rank sends or receives
 * twice the data. Blocks travel in chunks, so the exchange overlaps with the root's sends.
 */
public final class Broadcast extends Schedule {
  private final int root;
  private final MemorySegment data;
  private long steps;

  public Broadcast(int rank, int size, int root, MemorySegment data) {
    super(rank, size);
    this.root = root;
    this.data = data;
  }

  @Override
  public boolean advance(Round round) {
    return (size > 2 && isLong(data.byteSize(), size))
        ? advanceInBlocks(round, steps++)
        : advanceInTree(round, steps++);
  }

  private boolean advanceInTree(Round round, long step) {
    BinomialTree tree = BinomialTree.of(rank, root, size);
    if (step == 0 && !tree.isRoot()) {
      round.receive(rankAt(rank, -tree.parentDistance()), data);
      return true;
    }
    boolean sends = step == (tree.isRoot() ? 0 : 1) && tree.farthestChild() > 0;
    for (int distance = tree.farthestChild(); sends && distance > 0; distance /= 2) {
      round.send(rankAt(rank, distance), data);
    }
    return sends;
  }

  private boolean advanceInBlocks(Round round, long index) {
    Partition blocks = Partition.even(data, size - 1, 1);
    long chunkBytes = 4 * chunkBytes();
    for (int distance = 1; distance < size; distance++) {
      int to = rankAt(rank, distance);
      int from = rankAt(rank, -distance);
      if (rank == root) {
        sendChunk(round, to, blocks.chunk(blockOf(to), index, chunkBytes));
        continue;
      }
      if (to != root) {
        sendChunk(round, to, blocks.chunk(blockOf(rank), index - 1, chunkBytes));
      }
      receiveChunk(
          round,
          from,
          from == root
              ? blocks.chunk(blockOf(rank), index, chunkBytes)
              : blocks.chunk(blockOf(from), index - 1, chunkBytes));
    }
    return index <= blocks.chunks(chunkBytes);
  }

  private int blockOf(int owner) {
    return rankAt(owner, -root) - 1;
  }
}
