package io.nm4j.ranks.schedule;

import io.nm4j.ranks.reduce.Reducer;
import java.lang.foreign.MemorySegment;

/**
 * Reduces or scans long vectors. Rank i collects block i from every rank, combines them and sends
 * out the result, so each rank sends less than twice its vector for any number of ranks. Unlike a
 * ring, this keeps the ranks in order; unlike recursive halving, it needs no power of two.
 *
 * <p>Blocks travel in chunks. Step k combines chunk k - 1, sends that out, and collects chunk k.
 */
final class BlockReduce extends Schedule implements Reducer.Operands {
  enum Kind {
    REDUCE,
    SCAN,
    /** Each rank keeps its block. */
    SCATTER
  }

  private final Kind kind;
  private final int root;
  private final Reduction reduction;
  private final Partition blocks;
  private final long chunkBytes;
  private final long chunks;
  private MemorySegment scratch = EMPTY;

  /** The chunk that is being collected. */
  private long index = -1;

  BlockReduce(int rank, int size, int root, Reduction reduction, Partition blocks, Kind kind) {
    super(rank, size);
    this.kind = kind;
    this.root = root;
    this.reduction = reduction;
    this.blocks = blocks;
    chunkBytes = chunkBytes();
    chunks = blocks.chunks(chunkBytes);
  }

  @Override
  public boolean advance(Round round) {
    if (index == chunks || chunks == 0) {
      return false;
    }
    if (index < 0) {
      scratch =
          round.scratch((sendsFromScratch() ? 2L : 1L) * size * slotBytes(), reduction.source());
    } else if (kind == Kind.SCAN) {
      scan(round);
    } else {
      reduce(round);
    }
    index++;
    long length = ownLength();
    for (int distance = 1; distance < size; distance++) {
      sendChunk(
          round, rankAt(rank, distance), blocks.chunk(rankAt(rank, distance), index, chunkBytes));
      receiveChunk(round, rankAt(rank, -distance), slot(rankAt(rank, -distance), length));
    }

    return true;
  }

  @Override
  public void load(int from, long offset, MemorySegment tile, int bytes) {
    if (from == rank) {
      MemorySegment.copy(
          blocks.whole, blocks.start(rank) + index * chunkBytes + offset, tile, 0, bytes);
    } else {
      MemorySegment.copy(scratch, slotStart(from) + offset, tile, 0, bytes);
    }
  }

  private void reduce(Round round) {
    MemorySegment result = getsResult(rank) ? inTarget(rank) : slot(rank, ownLength());
    reduction.reducer().combine(this, size, result, round.tiles());
    reduction.reducer().finish(result, reduction.divisor(), round.tiles());
    for (int distance = 1; kind == Kind.REDUCE && distance < size; distance++) {
      distribute(round, distance, result);
    }
  }

  private void scan(Round round) {
    long length = ownLength();
    slot(rank, length).copyFrom(blocks.chunk(rank, index, chunkBytes));
    for (int i = 1; i < size; i++) {
      MemorySegment prefix = slot(i, length);
      reduction.reducer().combine(slot(i - 1, length), prefix, prefix, round.tiles());
    }
    for (int i = 1; i < size; i++) {
      reduction.reducer().finish(slot(i, length), i + 1, round.tiles());
    }
    for (int distance = 1; distance < size; distance++) {
      distribute(round, distance, slot(rankAt(rank, distance), length));
    }
    round.copy(slot(rank, length), inTarget(rank));
  }

  private void distribute(Round round, int distance, MemorySegment result) {
    if (getsResult(rankAt(rank, distance))) {
      sendChunk(round, rankAt(rank, distance), result);
    }
    if (getsResult(rank)) {
      receiveChunk(round, rankAt(rank, -distance), inTarget(rankAt(rank, -distance)));
    }
  }

  private boolean getsResult(int member) {
    return root == Reduction.EVERY_RANK || root == member;
  }

  /** If so, steps alternate between two sets of slots, since one set is in flight. */
  private boolean sendsFromScratch() {
    return kind == Kind.SCAN || !getsResult(rank);
  }

  /** Where the result of the current chunk of a rank's block goes. */
  private MemorySegment inTarget(int owner) {
    long length = lengthOfChunk(owner);
    long start = kind == Kind.SCATTER ? 0 : blocks.start(owner);
    return length == 0 ? EMPTY : reduction.target().asSlice(start + index * chunkBytes, length);
  }

  private long ownLength() {
    return lengthOfChunk(rank);
  }

  private long lengthOfChunk(int owner) {
    return Math.clamp(blocks.length(owner) - index * chunkBytes, 0, chunkBytes);
  }

  private MemorySegment slot(int from, long length) {
    return length == 0 ? EMPTY : scratch.asSlice(slotStart(from), length);
  }

  private long slotStart(int from) {
    return ((sendsFromScratch() ? index % 2 * size : 0) + from) * slotBytes();
  }

  private long slotBytes() {
    return Math.min(chunkBytes, blocks.length(rank));
  }
}
