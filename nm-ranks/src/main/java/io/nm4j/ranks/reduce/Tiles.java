package io.nm4j.ranks.reduce;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The arrays in which operands are combined, a few KiB at a time. The JIT vectorises a loop over
 * arrays with one index, and none over segments that may overlap. Copies into arrays that stay in
 * the first-level cache cost little. For one thread at a time.
 */
public final class Tiles {
  static final int BYTES = 8192;

  /** More than the depth of the tree of the largest job. */
  private static final int DEPTH = 26;

  /** An array, and a view of it. */
  public record Tile(Object array, MemorySegment view) {}

  private final @Nullable Tile[] tiles = new Tile[DEPTH * Element.values().length];
  private float @Nullable [][] widened;

  public Tiles() {}

  @SuppressWarnings("EnumOrdinal")
  Tile get(Element element, int depth) {
    int index = element.ordinal() * DEPTH + depth;
    Tile tile = tiles[index];
    if (tile == null) {
      MemorySegment view = element.newArray(BYTES);
      tile = new Tile(view.heapBase().orElseThrow(), view);
      tiles[index] = tile;
    }
    return tile;
  }

  /** One of two arrays that hold a tile of 16-bit numbers as floats. */
  float[] widened(int which) {
    if (widened == null) {
      widened = new float[2][BYTES / Short.BYTES];
    }
    return widened[which];
  }
}
