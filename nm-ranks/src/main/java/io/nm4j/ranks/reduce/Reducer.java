package io.nm4j.ranks.reduce;

import io.nm4j.ranks.reduce.Tiles.Tile;
import java.lang.foreign.MemorySegment;

/**
 * An operation on one type of element. A result may be stored over any of its operands. Immutable.
 *
 * @param averages whether the result is divided by the number of ranks
 */
public record Reducer(Element element, Kernel kernel, boolean averages) {
  /** The same range of every rank's vector. */
  public interface Operands {
    /** Copies part of one rank's range to the start of a tile. */
    void load(int rank, long offset, MemorySegment tile, int bytes);
  }

  /** The bytes of one operand. */
  public int stride() {
    return kernel.stride(element);
  }

  public boolean isOrderFree() {
    return kernel.isOrderFree(element);
  }

  /** Combines two vectors that are as long as the result. */
  public void combine(
      MemorySegment lower, MemorySegment higher, MemorySegment result, Tiles tiles) {
    Tile a = tiles.get(element, 0);
    Tile b = tiles.get(element, 1);
    for (long at = 0; at < result.byteSize(); at += Tiles.BYTES) {
      int bytes = (int) Math.min(Tiles.BYTES, result.byteSize() - at);
      MemorySegment.copy(lower, at, a.view(), 0, bytes);
      MemorySegment.copy(higher, at, b.view(), 0, bytes);
      kernel.combine(element, a, b, bytes, tiles);
      MemorySegment.copy(a.view(), 0, result, at, bytes);
    }
  }

  /** Combines the ranges of all ranks in their {@link ReductionOrder}, reading each byte once. */
  public void combine(Operands operands, int ranks, MemorySegment result, Tiles tiles) {
    ReductionOrder order = new ReductionOrder(ranks);
    for (long at = 0; at < result.byteSize(); at += Tiles.BYTES) {
      int bytes = (int) Math.min(Tiles.BYTES, result.byteSize() - at);
      int depth = 0;
      for (int leaf = 0; leaf < order.leaves(); leaf++) {
        int rank = order.rankOfLeaf(leaf, 0);
        operands.load(rank, at, tiles.get(element, depth++).view(), bytes);
        // Each trailing one of a leaf's number completes a subtree.
        int merges = Integer.numberOfTrailingZeros(~leaf);
        if (order.isPaired(rank)) {
          operands.load(rank + 1, at, tiles.get(element, depth++).view(), bytes);
          merges++;
        }
        for (; merges > 0; merges--, depth--) {
          kernel.combine(
              element, tiles.get(element, depth - 2), tiles.get(element, depth - 1), bytes, tiles);
        }
      }
      MemorySegment.copy(tiles.get(element, 0).view(), 0, result, at, bytes);
    }
  }

  /** Turns the combination of so many ranks into the result. */
  public void finish(MemorySegment result, int ranks, Tiles tiles) {
    for (long at = 0; averages && ranks > 1 && at < result.byteSize(); at += Tiles.BYTES) {
      Tile tile = tiles.get(element, 0);
      int bytes = (int) Math.min(Tiles.BYTES, result.byteSize() - at);
      MemorySegment.copy(result, at, tile.view(), 0, bytes);
      divide(tile.array(), bytes / element.bytes, ranks, tiles);
      MemorySegment.copy(tile.view(), 0, result, at, bytes);
    }
  }

  private void divide(Object array, int count, int divisor, Tiles tiles) {
    if (array instanceof short[] halves) {
      float[] floats = HalfFloats.widen(element, halves, tiles.widened(0), count);
      divide(floats, count, divisor, tiles);
      HalfFloats.narrow(element, floats, halves, count);
    } else if (array instanceof float[] floats) {
      for (int i = 0; i < count; i++) {
        floats[i] /= divisor;
      }
    } else {
      double[] doubles = (double[]) array;
      for (int i = 0; i < count; i++) {
        doubles[i] /= divisor;
      }
    }
  }
}
