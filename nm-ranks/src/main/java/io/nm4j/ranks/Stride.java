package io.nm4j.ranks;

import java.lang.foreign.MemorySegment;

/**
 * Equal blocks at equal distances in a segment, like {@code MPI_Type_vector}. A column of a matrix
 * of doubles is {@code new Stride(rows, 8, 8L * columns)}. As a message, the blocks follow each
 * other. Immutable.
 *
 * @param count the number of blocks
 * @param blockBytes the length of each
 * @param strideBytes the distance from the start of one to the start of the next
 */
public record Stride(int count, int blockBytes, long strideBytes) {
  /**
   * Checks the layout.
   *
   * @throws IllegalArgumentException if the blocks overlap, or hold 2 GiB or more
   */
  public Stride {
    if (count < 0
        || blockBytes < 0
        || strideBytes < blockBytes
        || (long) count * blockBytes > Integer.MAX_VALUE - 8) {
      throw new IllegalArgumentException(
          "%d blocks of %d bytes every %d bytes are no layout: none may be negative or overlap, and all must hold under 2 GiB"
              .formatted(count, blockBytes, strideBytes));
    }
  }

  void requireFits(MemorySegment segment) {
    if (count > 0
        && (segment.byteSize() < blockBytes
            || (count > 1 && strideBytes > (segment.byteSize() - blockBytes) / (count - 1)))) {
      throw new IllegalArgumentException(
          "%s does not fit a segment of %d bytes".formatted(this, segment.byteSize()));
    }
  }

  MemorySegment newPacked() {
    return MemorySegment.ofArray(new byte[count * blockBytes]);
  }

  MemorySegment pack(MemorySegment from) {
    MemorySegment packed = newPacked();
    for (long block = 0; block < count; block++) {
      MemorySegment.copy(from, block * strideBytes, packed, block * blockBytes, blockBytes);
    }
    return packed;
  }

  void unpack(MemorySegment packed, long length, MemorySegment to) {
    for (long block = 0; block * blockBytes < length; block++) {
      long at = block * blockBytes;
      MemorySegment.copy(packed, at, to, block * strideBytes, Math.min(blockBytes, length - at));
    }
  }
}
