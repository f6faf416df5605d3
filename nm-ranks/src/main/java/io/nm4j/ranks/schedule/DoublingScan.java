package io.nm4j.ranks.schedule;

/** A scan of short arrays: each round doubles the run of ranks that the running value covers. */
final class DoublingScan<A> extends Accumulator<A> {
  DoublingScan(int rank, int size, Reduction<A> reduction) {
    super(rank, size, reduction);
    for (int distance = 1; distance < size; distance *= 2) {
      int to = rank + distance;
      int from = rank - distance;
      then(
          round -> {
            if (to < size) {
              send(round, to);
            }
            if (from >= 0) {
              receive(round, from);
            }
          });
      if (from >= 0) {
        thenCombine(from);
      }
    }
  }

  @Override
  public A result() {
    return value();
  }
}
