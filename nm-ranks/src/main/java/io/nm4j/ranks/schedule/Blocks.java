package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** A run of elements, cut into nearly equal blocks. */
record Blocks(int elements, int count) {
  /**
   * The bytes above which data is cut into a block for each rank. That takes a message to every
   * peer, so the blocks must be large enough to pay for one.
   */
  static int worthSplitting(int ranks) {
    return Math.clamp(2048L * ranks, 16 << 10, 1 << 30);
  }

  int start(int block) {
    return (int) ((long) elements * block / count);
  }

  int length(int block) {
    return start(block + 1) - start(block);
  }

  MemorySegment of(MemorySegment whole, int block, long elementBytes) {
    return whole.asSlice(start(block) * elementBytes, length(block) * elementBytes);
  }
}
