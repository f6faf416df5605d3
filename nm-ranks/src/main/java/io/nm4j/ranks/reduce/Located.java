package io.nm4j.ranks.reduce;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.nm4j.ranks.reduce.Tiles.Tile;
import java.lang.foreign.MemorySegment;

/**
 * The least or greatest of pairs of a value and an int, laid out as C would. A tie takes the lower
 * int.
 */
public enum Located implements Kernel {
  MIN,
  MAX;

  @Override
  public void combine(Element element, Tile lower, Tile higher, int bytes, Tiles tiles) {
    MemorySegment a = lower.view();
    MemorySegment b = higher.view();
    int stride = stride(element);
    for (long at = 0; at < bytes; at += stride) {
      int order = this == MIN ? compare(element, b, a, at) : compare(element, a, b, at);
      long location = at + stride / 2;
      if (order < 0
          || (order == 0
              && b.get(JAVA_INT_UNALIGNED, location) < a.get(JAVA_INT_UNALIGNED, location))) {
        MemorySegment.copy(b, at, a, at, stride);
      }
    }
  }

  @Override
  public boolean isOrderFree(Element element) {
    return true;
  }

  @Override
  public int stride(Element element) {
    return 2 * Math.max(Integer.BYTES, element.bytes);
  }

  private static int compare(Element element, MemorySegment a, MemorySegment b, long at) {
    return element == Element.LONG
        ? Long.compare(a.get(JAVA_LONG_UNALIGNED, at), b.get(JAVA_LONG_UNALIGNED, at))
        : Double.compare(value(element, a, at), value(element, b, at));
  }

  private static double value(Element element, MemorySegment pairs, long at) {
    return switch (element) {
      case BYTE -> pairs.get(JAVA_BYTE, at);
      case SHORT -> pairs.get(JAVA_SHORT_UNALIGNED, at);
      case INT -> pairs.get(JAVA_INT_UNALIGNED, at);
      case LONG -> (double) pairs.get(JAVA_LONG_UNALIGNED, at);
      case FLOAT -> pairs.get(JAVA_FLOAT_UNALIGNED, at);
      case DOUBLE -> pairs.get(JAVA_DOUBLE_UNALIGNED, at);
      case FLOAT16, BFLOAT16 -> HalfFloats.toFloat(element, pairs.get(JAVA_SHORT_UNALIGNED, at));
    };
  }
}
