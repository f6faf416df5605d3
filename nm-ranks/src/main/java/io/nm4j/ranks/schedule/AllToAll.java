package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Bruck's algorithm for short parts: one that has i places to go makes a hop for each bit of i.
 * Long parts go straight to their rank.
 */
public final class AllToAll extends Script<List<byte[]>> {
  /** Lower than elsewhere, since a short part is carried several times. */
  private static final int SHORT = 512;

  /** Part i starts as the one for the rank i places on, and ends as the one from i places back. */
  private final Parts parts;

  public AllToAll(int rank, int size, List<byte[]> outgoing) {
    super(rank, size);
    parts = new Parts(size, SHORT);
    for (int places = 0; places < size; places++) {
      parts.set(places, outgoing.get(after(rank, places)));
    }
    for (int d = 1; d < size; d *= 2) {
      int hop = d;
      IntPredicate moving = places -> (places & hop) != 0;
      then(
          round -> {
            round.send(after(rank, hop), parts.bundle(moving));
            round.receive(after(rank, -hop), bundle -> parts.unbundle(bundle, moving));
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (outgoing.get(to).length > SHORT) {
            round.send(to, MemorySegment.ofArray(outgoing.get(to)));
          }
          if (parts.isLong(after(rank, -from))) {
            round.receive(from, parts.allocate(after(rank, -from)));
          }
        });
  }

  @Override
  public List<byte[]> result() {
    return parts.toList(rank, -1);
  }
}
