package io.nm4j.ranks.schedule;

import static io.nm4j.ranks.schedule.DirectExchange.EVERY_RANK;

import java.lang.foreign.MemorySegment;

/**
 * Bruck's algorithm for short parts: each round doubles the number of consecutive ranks whose parts
 * this rank holds. Long parts go straight to every rank.
 */
public final class AllGather extends StepSchedule {
  public static Schedule of(int rank, int size, MemorySegment part, Destination into) {
    return size <= DIRECT_RANKS
        ? new DirectExchange(rank, size, EVERY_RANK, EVERY_RANK, _ -> part, into)
        : new AllGather(rank, size, part, into);
  }

  private AllGather(int rank, int size, MemorySegment part, Destination into) {
    super(rank, size);
    // Part i belongs to rank + i, modulo the size.
    Parts parts = new Parts(size, Gather.SHORT_LIMIT);
    parts.set(0, part);
    for (int d = 1; d < size; d *= 2) {
      int held = d;
      int count = Math.min(held, size - held);
      then(
          round -> {
            round.send(rankAt(rank, -held), parts.pack(Parts.range(0, count)));
            parts.receive(round, rankAt(rank, held), Parts.range(held, held + count));
          });
    }
    thenWithEveryPeer(
        (round, to, from) -> {
          if (parts.isLong(0)) {
            round.send(to, part);
          }
          parts.deliver(round, rankAt(from, -rank), from, into, from);
        });
    then(round -> round.copy(part, into.placeOwn(rank, part)));
  }
}
