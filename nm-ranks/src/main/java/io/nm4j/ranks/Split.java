package io.nm4j.ranks;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One rank's side of a split: what it tells all the others, and the group that their offers make.
 */
final class Split {
  private record Offer(int rank, int color, int key, int space) {}

  private final Group parent;
  private final Offer mine;

  Split(Group parent, int color, int key) {
    this.parent = parent;
    this.mine = new Offer(parent.rank, color, key, parent.job.newSpace());
  }

  byte[] offer() {
    return ByteBuffer.allocate(3 * Integer.BYTES)
        .putInt(mine.color)
        .putInt(mine.key)
        .putInt(mine.space)
        .array();
  }

  Group form(List<byte[]> offers) {
    List<Offer> members =
        IntStream.range(0, offers.size())
            .mapToObj(rank -> read(rank, ByteBuffer.wrap(offers.get(rank))))
            .filter(offer -> offer.color == mine.color)
            .sorted(Comparator.comparingInt(Offer::key))
            .toList();
    return parent.job.group(
        members.indexOf(mine),
        members.stream().mapToInt(offer -> parent.jobRankOf(offer.rank)).toArray(),
        members.stream().mapToInt(Offer::space).toArray());
  }

  private static Offer read(int rank, ByteBuffer bytes) {
    return new Offer(rank, bytes.getInt(), bytes.getInt(), bytes.getInt());
  }
}
