package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Bruck's algorithm for short parts: each round doubles the run of following ranks whose parts this
 * one holds. Long parts go straight to every rank.
 */
public final class AllGather extends Script<List<byte[]>> {
  /** Part i is that of the rank i places on. */
  private final Parts parts;

  public AllGather(int rank, int size, byte[] part) {
    super(rank, size);
    parts = new Parts(size, Gather.SHORT);
    parts.set(0, part);
    for (int d = 1; d < size; d *= 2) {
      int held = d;
      int count = Math.min(held, size - held);
      then(
          round -> {
            round.send(after(rank, -held), parts.bundle(0, count));
            round.receive(after(rank, held), bundle -> parts.unbundle(bundle, held, held + count));
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (parts.isLong(0)) {
            round.send(to, MemorySegment.ofArray(part));
          }
          if (parts.isLong(after(from, -rank))) {
            round.receive(from, parts.allocate(after(from, -rank)));
          }
        });
  }

  @Override
  public List<byte[]> result() {
    return parts.toList(-rank, 1);
  }
}
