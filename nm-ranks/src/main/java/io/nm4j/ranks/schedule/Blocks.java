package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** A range of elements, divided into nearly equal blocks. */
record Blocks(int elements, int count) {
  /**
   * The size in bytes above which data is divided into a block for each rank. That takes a message
   * to every peer, so the blocks must be large enough to outweigh the cost per message.
   */
  static int splitThreshold(int ranks) {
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
