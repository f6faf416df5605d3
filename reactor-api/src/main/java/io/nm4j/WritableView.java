package io.nm4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.progress.Loop;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;

/**
 * A view of a message that is being sent, lent to an {@link Encoder}. It is reused, and throws
 * {@link IllegalStateException} on another thread or once the encoder has returned. Numbers are
 * little-endian, offsets are in bytes, and writing past the end throws {@link
 * IndexOutOfBoundsException}.
 */
public final class WritableView {
  private static final int NOT_LENT = -1;

  private final Loop loop;
  private MemorySegment memory = MemorySegment.NULL;
  private long start;
  private int length = NOT_LENT;

  /**
   * Bytes below this are written or zeroed; those above still hold what the buffer last carried.
   */
  private int filled;

  WritableView(Loop loop) {
    this.loop = loop;
  }

  @SuppressWarnings("MemorySegmentReferenceEquality")
  <T> void lendTo(Encoder<T> encoder, T value, MemorySegment memory, long start, int length) {
    // A reference store costs a fence under G1, and the memory seldom changes.
    if (this.memory != memory) {
      this.memory = memory;
    }
    this.start = start;
    this.length = length;
    filled = 0;
    try {
      encoder.encode(value, this);
      if (filled < length) {
        zeroUpTo(length);
      }
    } finally {
      this.length = NOT_LENT;
    }
  }

  /** The size in bytes, as the encoder gave it. */
  public int length() {
    if (length == NOT_LENT || !loop.inLoop()) {
      throw new IllegalStateException("a WritableView is valid only inside its encoder");
    }
    return length;
  }

  /** Writes one byte. */
  public void putByte(int offset, byte value) {
    memory.set(JAVA_BYTE, at(offset, Byte.BYTES), value);
  }

  /** Writes two bytes. */
  public void putShort(int offset, short value) {
    memory.set(Layouts.SHORT, at(offset, Short.BYTES), value);
  }

  /** Writes four bytes. */
  public void putInt(int offset, int value) {
    memory.set(Layouts.INT, at(offset, Integer.BYTES), value);
  }

  /** Writes eight bytes. */
  public void putLong(int offset, long value) {
    memory.set(Layouts.LONG, at(offset, Long.BYTES), value);
  }

  /** Writes four bytes. */
  public void putFloat(int offset, float value) {
    putInt(offset, Float.floatToRawIntBits(value));
  }

  /** Writes eight bytes. */
  public void putDouble(int offset, double value) {
    putLong(offset, Double.doubleToRawLongBits(value));
  }

  /** Copies {@code length} bytes of an array to {@code offset}. */
  public void copyFrom(int offset, byte[] source, int sourceOffset, int length) {
    Objects.checkFromIndexSize(sourceOffset, length, source.length);
    MemorySegment.copy(source, sourceOffset, memory, JAVA_BYTE, at(offset, length), length);
  }

  /** Copies {@code length} bytes of a segment to {@code offset}. */
  public void copyFrom(int offset, MemorySegment source, long sourceOffset, int length) {
    int before = filled;
    long target = at(offset, length);
    int after = filled;
    // The source may refuse, and the encoder may carry on.
    filled = before;
    MemorySegment.copy(source, sourceOffset, memory, target, length);
    filled = after;
  }

  /** Fills the whole message from an array of numbers. */
  void copyFrom(Object array, ValueLayout element, int count) {
    MemorySegment.copy(array, 0, memory, element, at(0, (int) element.byteSize() * count), count);
  }

  private long at(int offset, int size) {
    Objects.checkFromIndexSize(offset, size, length());
    if (offset > filled) {
      zeroUpTo(offset);
    }
    filled = Math.max(filled, offset + size);
    return start + offset;
  }

  private void zeroUpTo(int end) {
    int at = filled;
    for (; at <= end - Long.BYTES; at += Long.BYTES) {
      memory.set(Layouts.LONG, start + at, 0L);
    }
    for (; at < end; at++) {
      memory.set(JAVA_BYTE, start + at, (byte) 0);
    }
  }
}
