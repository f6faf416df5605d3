package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** One send and one receive at once. A negative rank omits the send or the receive. */
public final class SendReceive extends StepSchedule<byte[]> {
  public final int destination;
  public final int source;
  private byte[] received = new byte[0];

  public SendReceive(int rank, int size, byte[] data, int destination, int source) {
    super(rank, size);
    this.destination = destination;
    this.source = source;
    then(
        round -> {
          if (destination >= 0) {
            round.send(destination, MemorySegment.ofArray(data));
          }
          if (source >= 0) {
            round.receive(source, bytes -> received = bytes);
          }
        });
  }

  @Override
  public byte[] result() {
    return received;
  }
}
