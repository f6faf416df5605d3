package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A dissemination barrier: after round k, a rank has heard from the 2^k ranks before it. */
public final class Barrier extends Schedule<Void> {
  private static final MemorySegment EMPTY = MemorySegment.ofArray(new byte[0]);

  private int distance = 1;

  public Barrier(int rank, int size) {
    super(rank, size);
  }

  @Override
  public boolean advance(Round round) {
    if (distance >= size) {
      return false;
    }
    round.send(rankAt(rank, distance), EMPTY);
    round.receive(rankAt(rank, -distance), EMPTY);
    distance *= 2;
    return true;
  }

  @Override
  public @Nullable Void result() {
    return null;
  }
}
