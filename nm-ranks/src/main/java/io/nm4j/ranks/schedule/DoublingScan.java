package io.nm4j.ranks.schedule;

/** A scan of short arrays: each round doubles the range of ranks that the running value covers. */
final class DoublingScan extends AccumulatingSchedule {
  private int distance = 1;

  DoublingScan(int rank, int size, Reduction reduction) {
    super(rank, size, reduction, true);
  }

  @Override
  public boolean advance(Round round) {
    combine(round);
    if (distance >= size) {
      return finish(round, rank + 1);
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
}
