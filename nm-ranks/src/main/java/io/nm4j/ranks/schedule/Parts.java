package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The byte arrays that one collective moves, by index. No rank knows every length in advance, so
 * none could choose an algorithm for all. Instead short parts are packed into the messages of a
 * logarithmic algorithm. For a long part those carry only its length, and it is sent directly.
 *
 * <pre>packed = { length: int32, then the bytes if the part is short }...</pre>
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

  /** Allocates a long part whose length has been received. */
  MemorySegment allocate(int index) {
    set(index, new byte[lengths[index]]);
    return MemorySegment.ofArray(get(index));
  }

  MemorySegment pack(int from, int to) {
    return pack(index -> index >= from && index < to);
  }

  MemorySegment pack(IntPredicate chosen) {
    int bytes = 0;
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        bytes = Math.addExact(bytes, Integer.BYTES + (isLong(i) ? 0 : lengths[i]));
      }
    }
    ByteBuffer packed = ByteBuffer.allocate(bytes);
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        packed.putInt(lengths[i]);
        if (!isLong(i)) {
          packed.put(get(i));
        }
      }
    }
    return MemorySegment.ofArray(packed.array());
  }

  void unpack(byte[] bytes, int from, int to) {
    unpack(bytes, index -> index >= from && index < to);
  }

  /** Replaces the chosen parts. Throws if the message holds any other number of them. */
  void unpack(byte[] bytes, IntPredicate chosen) {
    ByteBuffer packed = ByteBuffer.wrap(bytes);
    for (int i = 0; i < lengths.length; i++) {
      if (chosen.test(i)) {
        lengths[i] = packed.remaining() < Integer.BYTES ? -1 : packed.getInt();
        if (lengths[i] < 0 || (!isLong(i) && lengths[i] > packed.remaining())) {
          throw new MalformedPartsException("part " + i + " is cut short, or has no valid length");
        }
        arrays[i] = isLong(i) ? null : new byte[lengths[i]];
        if (!isLong(i)) {
          packed.get(get(i));
        }
      }
    }
    if (packed.hasRemaining()) {
      throw new MalformedPartsException("it has " + packed.remaining() + " bytes too many");
    }
  }

  /** All parts, where the one at index i of the list is part {@code origin + direction * i}. */
  List<byte[]> toList(int origin, int direction) {
    byte[][] ordered = new byte[lengths.length][];
    Arrays.setAll(ordered, i -> get(Math.floorMod(origin + direction * i, lengths.length)));
    return List.of(ordered);
  }
}
