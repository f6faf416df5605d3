package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.lang.reflect.Array;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * A type of array that can be reduced. Immutable.
 *
 * @param bytes the size of one element
 * @param <A> the array, such as {@code int[]}
 */
public record Elements<A>(long bytes, IntFunction<A> allocator, Function<A, MemorySegment> viewer) {
  public static final Elements<int[]> INTS =
      new Elements<>(Integer.BYTES, int[]::new, MemorySegment::ofArray);
  public static final Elements<long[]> LONGS =
      new Elements<>(Long.BYTES, long[]::new, MemorySegment::ofArray);
  public static final Elements<float[]> FLOATS =
      new Elements<>(Float.BYTES, float[]::new, MemorySegment::ofArray);
  public static final Elements<double[]> DOUBLES =
      new Elements<>(Double.BYTES, double[]::new, MemorySegment::ofArray);

  public int length(A array) {
    return Array.getLength(array);
  }

  A allocate(int length) {
    return allocator.apply(length);
  }

  MemorySegment segment(A array) {
    return viewer.apply(array);
  }

  A copy(A array, int start, int length) {
    A copy = allocate(length);
    System.arraycopy(array, start, copy, 0, length);
    return copy;
  }
}
