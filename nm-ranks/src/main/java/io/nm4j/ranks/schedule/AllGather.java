package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Bruck's algorithm for short parts: each round doubles the number of consecutive ranks whose parts
 * this rank holds. Long parts go straight to every rank.
 */
public final class AllGather extends StepSchedule<List<byte[]>> {
  /** Part i belongs to rank + i, modulo the size. */
  private final Parts parts;

  public AllGather(int rank, int size, byte[] part) {
    super(rank, size);
    parts = new Parts(size, Gather.SHORT_LIMIT);
    parts.set(0, part);
    for (int d = 1; d < size; d *= 2) {
      int held = d;
      int count = Math.min(held, size - held);
      then(
          round -> {
            round.send(rankAt(rank, -held), parts.pack(0, count));
            round.receive(rankAt(rank, held), packed -> parts.unpack(packed, held, held + count));
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (parts.isLong(0)) {
            round.send(to, MemorySegment.ofArray(part));
          }
          if (parts.isLong(rankAt(from, -rank))) {
            round.receive(from, parts.allocate(rankAt(from, -rank)));
          }
        });
  }

  @Override
  public List<byte[]> result() {
    return parts.toList(-rank, 1);
  }
}
