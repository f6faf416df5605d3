package io.nm4j.ranks.schedule;

/** A scan of short arrays: each round doubles the range of ranks that the running value covers. */
final class DoublingScan<A> extends AccumulatingSchedule<A> {
  private int distance = 1;

  DoublingScan(int rank, int size, Reduction<A> reduction) {
    super(rank, size, reduction);
  }

  @Override
  public boolean advance(Round round) {
    combine();
    if (distance >= size) {
      return false;
    }
    if (rank + distance < size) {
      send(round, rank + distance);
    }
    if (rank >= distance) {
      receive(round, rank - distance);
    }
    distance *= 2;
    return true;
  }

  @Override
  public A result() {
    return value();
  }
}
