package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;

/** One round, in which each part goes straight to its rank. */
final class DirectExchange extends Schedule {
  /** In place of a rank. */
  static final int EVERY_RANK = -1;

  private final int sender;
  private final int receiver;
  private final IntFunction<MemorySegment> outgoing;
  private final Destination into;
  private boolean posted;

  /** Takes the one rank that sends and the one that receives, and the part for each rank. */
  DirectExchange(
      int rank,
      int size,
      int sender,
      int receiver,
      IntFunction<MemorySegment> outgoing,
      Destination into) {
    super(rank, size);
    this.sender = sender;
    this.receiver = receiver;
    this.outgoing = outgoing;
    this.into = into;
  }

  @Override
  public boolean advance(Round round) {
    if (posted) {
      return false;
    }
    posted = true;
    for (int distance = 1; distance < size; distance++) {
      if (moves(rank, rankAt(rank, distance))) {
        round.send(rankAt(rank, distance), outgoing.apply(rankAt(rank, distance)));
      }
    }
    for (int distance = 0; distance < size; distance++) {
      int from = rankAt(rank, -distance);
      int part = sender == EVERY_RANK ? from : 0;
      if (moves(from, rank) && from == rank) {
        MemorySegment own = outgoing.apply(rank);
        round.copy(own, into.placeOwn(part, own));
      } else if (moves(from, rank)) {
        round.receive(from, into, part);
      }
    }
    return true;
  }

  private boolean moves(int from, int to) {
    return (sender == EVERY_RANK || sender == from) && (receiver == EVERY_RANK || receiver == to);
  }
}
