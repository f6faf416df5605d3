package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/**
 * A broadcast whose length only the root knows. That goes down a tree, with the data if it is
 * short.
 */
public final class AnnouncedBroadcast extends StepSchedule {
  /** Only the root's data is read. The result is part 0 of {@code into}. */
  public AnnouncedBroadcast(
      int rank, HostLayout hosts, int root, MemorySegment data, Destination into) {
    super(rank, hosts.size());
    Parts parts = new Parts(1, longestShort(size));
    BinomialTree tree = BinomialTree.of(rank, root, size);
    if (tree.isRoot()) {
      parts.set(0, into.placeOwn(0, data));
    } else {
      then(round -> parts.receive(round, rankAt(rank, -tree.parentDistance()), _ -> true));
    }
    then(
        round -> {
          MemorySegment packed = parts.pack(_ -> true);
          for (int distance = tree.farthestChild(); distance > 0; distance /= 2) {
            round.send(rankAt(rank, distance), packed);
          }
          if (parts.isLong(0)) {
            thenRun(
                () -> hosts.broadcast(root, tree.isRoot() ? data : into.place(0, parts.length(0))));
          } else if (!tree.isRoot()) {
            parts.deliver(round, 0, root, into, 0);
          }
        });
  }
}
