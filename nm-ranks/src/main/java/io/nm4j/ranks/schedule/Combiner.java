package io.nm4j.ranks.schedule;

/** An associative operation on arrays, element by element. It need not be commutative. */
public interface Combiner<A> {
  /**
   * Combines arrays of one length.
   *
   * @param lower from the lower ranks
   * @param into may be either of the others
   */
  void combine(A lower, A higher, A into);
}
