package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** One send and one receive at once. A negative rank omits the send or the receive. */
public final class SendReceive extends StepSchedule {
  public final int destination;
  public final int source;

  public SendReceive(
      int rank, int size, MemorySegment data, int destination, int source, Destination into) {
    super(rank, size);
    this.destination = destination;
    this.source = source;
    then(
        round -> {
          if (destination >= 0) {
            round.send(destination, data);
          }
          if (source >= 0) {
            round.receive(source, into, 0);
          }
        });
  }
}
