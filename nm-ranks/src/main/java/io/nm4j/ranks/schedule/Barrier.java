package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A dissemination barrier: after round k, a rank has heard from the 2^k ranks before it. In a small
 * world each rank tells all others in one round instead, so ranks that share a core take one turn.
 */
public final class Barrier extends Schedule<Void> {
  private static final MemorySegment EMPTY = MemorySegment.ofArray(new byte[0]);

  private static final int ONE_ROUND_RANKS = 8;

  private int distance = 1;

  public Barrier(int rank, int size) {
    super(rank, size);
  }

  @Override
  public boolean advance(Round round) {
    if (distance >= size) {
      return false;
    }
    int radix = size <= ONE_ROUND_RANKS ? size : 2;
    for (int step = 1; step < radix; step++) {
      round.send(rankAt(rank, step * distance), EMPTY);
    }
    for (int step = 1; step < radix; step++) {
      round.receive(rankAt(rank, -step * distance), EMPTY);
    }
    distance *= radix;
    return true;
  }

  @Override
  public @Nullable Void result() {
    return null;
  }
}
