package io.nm4j.ranks;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** One rank's part in a split: its entry for the allGather, and the resulting communicator. */
final class CommunicatorSplit {
  private record Entry(int rank, int color, int key, int space) {}

  private static final int ENTRY_BYTES = 3 * Integer.BYTES;

  private final Communicator parent;
  private final Entry local;

  CommunicatorSplit(Communicator parent, int color, int key) {
    this.parent = parent;
    this.local = new Entry(parent.rank, color, key, parent.job.newSpace());
  }

  byte[] encodeEntry() {
    return ByteBuffer.allocate(ENTRY_BYTES)
        .putInt(local.color)
        .putInt(local.key)
        .putInt(local.space)
        .array();
  }

  Communicator createCommunicator(List<byte[]> entries) {
    List<Entry> members =
        IntStream.range(0, entries.size())
            .mapToObj(rank -> read(rank, ByteBuffer.wrap(entries.get(rank))))
            .filter(entry -> entry.color == local.color)
            .sorted(Comparator.comparingInt(Entry::key))
            .toList();
    return parent.job.newCommunicator(
        members.indexOf(local),
        members.stream().mapToInt(entry -> parent.jobRankOf(entry.rank)).toArray(),
        members.stream().mapToInt(Entry::space).toArray());
  }

  /**
   * The split has failed here, but may have succeeded on other ranks. Closing the space tells those
   * that this rank has left the new world.
   */
  void abandon() {
    parent.job.watchdog.closeSpace(local.space);
  }

  private static Entry read(int rank, ByteBuffer bytes) {
    if (bytes.remaining() != ENTRY_BYTES) {
      throw new CollectiveException("rank " + rank + " sent a malformed entry in split()");
    }
    return new Entry(rank, bytes.getInt(), bytes.getInt(), bytes.getInt());
  }
}
