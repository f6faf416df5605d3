package io.nm4j.ranks.reduce;

import io.nm4j.ranks.reduce.Tiles.Tile;

/** An associative operation on two tiles, element by element. It need not be commutative. */
public interface Kernel {
  /** Combines the first {@code bytes} into {@code lower}, which came from the lower ranks. */
  void combine(Element element, Tile lower, Tile higher, int bytes, Tiles tiles);

  /** Whether its results have the same bits in any order of the ranks. */
  default boolean isOrderFree(Element element) {
    return false;
  }

  /** The bytes of one operand. */
  default int stride(Element element) {
    return element.bytes;
  }
}
