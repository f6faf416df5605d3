package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Numbered byte arrays of any lengths, on their way between ranks. No rank knows every length in
 * advance, so none could choose an algorithm for all. Instead short parts ride in bundles through a
 * logarithmic algorithm, and long ones leave only their length there and then go straight to their
 * rank, once.
 *
 * <pre>bundle = { length: int32, then the bytes if the part is short }...</pre>
 */
final class Parts {
  private final int shortLimit;
  private final int[] lengths;
  private final byte[] @Nullable [] arrays;

  Parts(int count, int shortLimit) {
    this.shortLimit = shortLimit;
    this.lengths = new int[count];
    this.arrays = new byte[count][];
  }

  void set(int index, byte[] part) {
    lengths[index] = part.length;
    arrays[index] = part;
  }

  byte[] get(int index) {
    return Objects.requireNonNull(arrays[index]);
  }

  boolean isLong(int index) {
    return lengths[index] > shortLimit;
  }

  /** Makes room for a long part whose length has come. */
  MemorySegment allocate(int index) {
    set(index, new byte[lengths[index]]);
    return MemorySegment.ofArray(get(index));
  }

  MemorySegment bundle(int from, int to) {
    return bundle(index -> index >= from && index < to);
  }

  MemorySegment bundle(IntPredicate chosen) {
    int bytes = 0;
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        bytes = Math.addExact(bytes, Integer.BYTES + (isLong(i) ? 0 : lengths[i]));
      }
    }
    ByteBuffer bundle = ByteBuffer.allocate(bytes);
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        bundle.putInt(lengths[i]);
        if (!isLong(i)) {
          bundle.put(get(i));
        }
      }
    }
    return MemorySegment.ofArray(bundle.array());
  }

  void unbundle(byte[] bytes, int from, int to) {
    unbundle(bytes, index -> index >= from && index < to);
  }

  /** Replaces the chosen parts. Throws if the bundle holds any other number of them. */
  void unbundle(byte[] bytes, IntPredicate chosen) {
    ByteBuffer bundle = ByteBuffer.wrap(bytes);
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        lengths[i] = bundle.getInt();
        arrays[i] = isLong(i) ? null : new byte[lengths[i]];
        if (!isLong(i)) {
          bundle.get(get(i));
        }
      }
    }
    if (bundle.hasRemaining()) {
      throw new IllegalStateException("a bundle has " + bundle.remaining() + " bytes too many");
    }
  }

  /** All parts, where the one at index i of the list is part {@code origin + direction * i}. */
  List<byte[]> toList(int origin, int direction) {
    byte[][] ordered = new byte[lengths.length][];
    Arrays.setAll(ordered, i -> get(Math.floorMod(origin + direction * i, lengths.length)));
    return List.of(ordered);
  }
}
