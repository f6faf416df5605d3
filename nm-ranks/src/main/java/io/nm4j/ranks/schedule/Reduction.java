package io.nm4j.ranks.schedule;

import io.nm4j.ranks.reduce.Reducer;
import java.lang.foreign.MemorySegment;

/**
 * One rank's vector, the operation, and where its result goes. It chooses the algorithm by size.
 *
 * @param target may be the source; not used on a rank that gets no result
 * @param divisor what an average divides by
 */
public record Reduction(Reducer reducer, MemorySegment source, MemorySegment target, int divisor) {
  /** In place of a root: every rank gets the result. */
  public static final int EVERY_RANK = -1;

  public Schedule reduce(int rank, int size, int root) {
    return isLong(size)
        ? new BlockReduce(rank, size, root, this, blocks(size), BlockReduce.Kind.REDUCE)
        : new TreeReduce(rank, size, root, this);
  }

  public Schedule scan(int rank, int size) {
    return isLong(size)
        ? new BlockReduce(rank, size, EVERY_RANK, this, blocks(size), BlockReduce.Kind.SCAN)
        : new DoublingScan(rank, size, this);
  }

  /** Rank i gets part i of the result, at the start of its target. */
  public Schedule reduceScatter(int rank, int size, Partition parts) {
    return size == 1
        ? reduce(rank, size, EVERY_RANK)
        : new BlockReduce(rank, size, EVERY_RANK, this, parts, BlockReduce.Kind.SCATTER);
  }

  private boolean isLong(int size) {
    return size > 1 && Schedule.isLong(source.byteSize(), size);
  }

  private Partition blocks(int size) {
    return Partition.even(source, size, reducer.stride());
  }
}
