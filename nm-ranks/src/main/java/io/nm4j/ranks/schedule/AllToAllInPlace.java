package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** Swaps part i with rank i's part for this rank, a chunk at a time, by way of scratch memory. */
public final class AllToAllInPlace extends Schedule {
  private final Partition parts;
  private final long chunkBytes;
  private final long chunks;
  private MemorySegment scratch = EMPTY;
  private long steps;

  public AllToAllInPlace(int rank, int size, Partition parts) {
    super(rank, size);
    this.parts = parts;
    chunkBytes = chunkBytes();
    chunks = parts.chunks(chunkBytes);
  }

  @Override
  public boolean advance(Round round) {
    // An even step exchanges a chunk of each part, and the next stores them.
    long index = steps / 2;
    if (index == chunks) {
      return false;
    }
    scratch = steps == 0 ? round.scratch(size * chunkBytes, parts.whole) : scratch;
    for (int distance = 1; distance < size; distance++) {
      int peer = rankAt(rank, distance);
      MemorySegment chunk = parts.chunk(peer, index, chunkBytes);
      MemorySegment incoming = scratch.asSlice(peer * chunkBytes, chunk.byteSize());
      if (steps % 2 == 0) {
        sendChunk(round, peer, chunk);
        receiveChunk(round, peer, incoming);
      } else {
        round.copy(incoming, chunk);
      }
    }
    steps++;
    return true;
  }
}
