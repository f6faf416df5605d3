package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Bruck's algorithm for short parts: the part for rank + i is forwarded once for each set bit of i.
 * Long parts go straight to their rank.
 */
public final class AllToAll extends StepSchedule<List<byte[]>> {
  /** Lower than elsewhere, since a short part is forwarded several times. */
  private static final int SHORT_LIMIT = 512;

  /** Part i starts as the one for rank + i, and ends as the one from rank - i. */
  private final Parts parts;

  public AllToAll(int rank, int size, List<byte[]> outgoing) {
    super(rank, size);
    parts = new Parts(size, SHORT_LIMIT);
    for (int offset = 0; offset < size; offset++) {
      parts.set(offset, outgoing.get(rankAt(rank, offset)));
    }
    for (int d = 1; d < size; d *= 2) {
      int hop = d;
      IntPredicate moving = offset -> (offset & hop) != 0;
      then(
          round -> {
            round.send(rankAt(rank, hop), parts.pack(moving));
            round.receive(rankAt(rank, -hop), packed -> parts.unpack(packed, moving));
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (outgoing.get(to).length > SHORT_LIMIT) {
            round.send(to, MemorySegment.ofArray(outgoing.get(to)));
          }
          if (parts.isLong(rankAt(rank, -from))) {
            round.receive(from, parts.allocate(rankAt(rank, -from)));
          }
        });
  }

  @Override
  public List<byte[]> result() {
    return parts.toList(rank, -1);
  }
}
