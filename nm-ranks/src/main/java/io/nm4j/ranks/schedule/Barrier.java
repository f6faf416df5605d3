package io.nm4j.ranks.schedule;

/**
 * A dissemination barrier: after round k, a rank has heard from the 2^k ranks before it. In a small
 * world each rank tells all others in one round instead, so ranks that share a core take one turn.
 */
public final class Barrier extends Schedule {
  private int distance = 1;

  public Barrier(int rank, int size) {
    super(rank, size);
  }

  @Override
  public boolean advance(Round round) {
    if (distance >= size) {
      return false;
    }
    int radix = size <= DIRECT_RANKS ? size : 2;
    for (int step = 1; step < radix; step++) {
      round.send(rankAt(rank, step * distance), EMPTY);
    }
    for (int step = 1; step < radix; step++) {
      round.receive(rankAt(rank, -step * distance), EMPTY);
    }
    distance *= radix;
    return true;
  }
}
