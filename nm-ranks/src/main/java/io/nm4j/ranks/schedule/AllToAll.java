package io.nm4j.ranks.schedule;

import static io.nm4j.ranks.schedule.DirectExchange.EVERY_RANK;

import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;

/**
 * Bruck's algorithm for short parts: the part for rank + i is forwarded once for each set bit of i.
 * Long parts go straight to their rank.
 */
public final class AllToAll extends StepSchedule {
  /** Lower than elsewhere, since a short part is forwarded several times. */
  private static final int SHORT_LIMIT = 512;

  public static Schedule of(
      int rank, int size, IntFunction<MemorySegment> outgoing, Destination into) {
    return size <= DIRECT_RANKS
        ? new DirectExchange(rank, size, EVERY_RANK, EVERY_RANK, outgoing, into)
        : new AllToAll(rank, size, outgoing, into);
  }

  private AllToAll(int rank, int size, IntFunction<MemorySegment> outgoing, Destination into) {
    super(rank, size);
    // Part i starts as the one for rank + i, and ends as the one from rank - i.
    Parts parts = new Parts(size, SHORT_LIMIT);
    for (int offset = 0; offset < size; offset++) {
      parts.set(offset, outgoing.apply(rankAt(rank, offset)));
    }
    for (int d = 1; d < size; d *= 2) {
      int hop = d;
      IntPredicate moving = offset -> (offset & hop) != 0;
      then(
          round -> {
            round.send(rankAt(rank, hop), parts.pack(moving));
            parts.receive(round, rankAt(rank, -hop), moving);
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (outgoing.apply(to).byteSize() > SHORT_LIMIT) {
            round.send(to, outgoing.apply(to));
          }
          parts.deliver(round, rankAt(rank, -from), from, into, from);
        });
    then(round -> round.copy(outgoing.apply(rank), into.placeOwn(rank, outgoing.apply(rank))));
  }
}
