package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A dissemination barrier: after round k, a rank has heard from the 2^k ranks before it. */
public final class Barrier extends Schedule<Void> {
  private static final MemorySegment NOTHING = MemorySegment.ofArray(new byte[0]);

  public Barrier(int rank, int size) {
    super(rank, size);
    for (int d = 1; d < size; d *= 2) {
      int distance = d;
      then(
          round -> {
            round.send(after(rank, distance), NOTHING);
            round.receive(after(rank, -distance), NOTHING);
          });
    }
  }

  @Override
  public @Nullable Void result() {
    return null;
  }
}
