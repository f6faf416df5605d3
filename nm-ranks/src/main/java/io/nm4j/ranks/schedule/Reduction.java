package io.nm4j.ranks.schedule;

/**
 * One rank's values, with the operation that combines them. It chooses the algorithm by their size.
 *
 * @param <A> the array, such as {@code int[]}
 */
public record Reduction<A>(Elements<A> elements, Combiner<A> combiner, A values) {
  /** In place of a root: every rank gets the result. */
  public static final int EVERY_RANK = -1;

  /** Ranks that are not the root get an empty array. */
  public Schedule<A> reduce(int rank, int size, int root) {
    return isLong(size)
        ? BlockReduce.reduce(rank, size, root, this)
        : new TreeReduce<>(rank, size, root, this);
  }

  public Schedule<A> scan(int rank, int size) {
    return isLong(size) ? BlockReduce.scan(rank, size, this) : new DoublingScan<>(rank, size, this);
  }

  public int length() {
    return elements.length(values);
  }

  private boolean isLong(int size) {
    return length() * elements.bytes() > Blocks.splitThreshold(size);
  }
}
