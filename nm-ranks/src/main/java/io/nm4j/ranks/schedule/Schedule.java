package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/**
 * One rank's part in one collective: steps, each of which computes and posts a round. Whoever runs
 * it calls {@link #advance} again once that round is over. One thread at a time.
 */
public abstract class Schedule {
  public static final MemorySegment EMPTY = MemorySegment.ofArray(new byte[0]);

  /** In a world this small, a message to every rank is quicker than several rounds. */
  static final int DIRECT_RANKS = 8;

  /**
   * About what one step combines. It stays in a core's cache, and holds other traffic up briefly.
   */
  private static final long STEP_BYTES = 512 << 10;

  private static final long MIN_CHUNK = 2048;

  final int rank;
  final int size;

  Schedule(int rank, int size) {
    this.rank = rank;
    this.size = size;
  }

  /** Runs the next step, which may post nothing. Returns false if there is none. */
  public abstract boolean advance(Round round);

  /**
   * Whether data is divided into a block for each rank. That takes a message to every peer, so the
   * blocks must be large enough to outweigh the cost per message.
   */
  static boolean isLong(long bytes, int ranks) {
    return bytes > longestShort(ranks);
  }

  static int longestShort(int ranks) {
    return Math.clamp(MIN_CHUNK * ranks, 16 << 10, 1 << 30);
  }

  /** The most that goes to one peer in one step of a long reduction. A power of two. */
  final long chunkBytes() {
    return Math.max(MIN_CHUNK, Long.highestOneBit(STEP_BYTES / size));
  }

  /** The rank at {@code origin + offset}, modulo the size. */
  final int rankAt(int origin, int offset) {
    int sum = origin + offset;
    return (sum >= 0 && sum < size) ? sum : Math.floorMod(sum, size);
  }

  /** Both ends know when a chunk is empty, so it needs no message. */
  static void sendChunk(Round round, int peer, MemorySegment chunk) {
    if (chunk.byteSize() > 0) {
      round.send(peer, chunk);
    }
  }

  static void receiveChunk(Round round, int peer, MemorySegment chunk) {
    if (chunk.byteSize() > 0) {
      round.receive(peer, chunk);
    }
  }
}
