package io.nm4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nm4j.core.spi.EngineExecutor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.Objects;

/**
 * A view of a message that is being sent, lent to an {@link Encoder}. It is reused, and throws
 * {@link IllegalStateException} on another thread or once the encoder has returned. Numbers are
 * little-endian, offsets are in bytes, and writing past the end throws {@link
 * IndexOutOfBoundsException}.
 */
public final class WritableView {
  private static final int NOT_LENT = -1;
  private static final VarHandle SHORT = byteArrayViewVarHandle(short[].class, LITTLE_ENDIAN);
  private static final VarHandle INT = byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);
  private static final VarHandle LONG = byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  private final EngineExecutor loop;
  private byte[] bytes = {};
  private int start;
  private int length = NOT_LENT;

  /**
   * Bytes below this are written or zeroed; those above still hold what the buffer last carried.
   */
  private int filled;

  WritableView(EngineExecutor loop) {
    this.loop = loop;
  }

  <T> void encodeWith(Encoder<T> encoder, T value, byte[] bytes, int start, int length) {
    // A reference store costs a fence under G1, and the array seldom changes.
    if (this.bytes != bytes) {
      this.bytes = bytes;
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
    bytes[at(offset, Byte.BYTES)] = value;
  }

  /** Writes two bytes. */
  public void putShort(int offset, short value) {
    SHORT.set(bytes, at(offset, Short.BYTES), value);
  }

  /** Writes four bytes. */
  public void putInt(int offset, int value) {
    INT.set(bytes, at(offset, Integer.BYTES), value);
  }

  /** Writes eight bytes. */
  public void putLong(int offset, long value) {
    LONG.set(bytes, at(offset, Long.BYTES), value);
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
    System.arraycopy(source, sourceOffset, bytes, at(offset, length), length);
  }

  /** Copies {@code length} bytes of a segment to {@code offset}. */
  public void copyFrom(int offset, MemorySegment source, long sourceOffset, int length) {
    int before = filled;
    int target = at(offset, length);
    int after = filled;
    // The source may refuse, and the encoder may carry on.
    filled = before;
    MemorySegment.copy(source, JAVA_BYTE, sourceOffset, bytes, target, length);
    filled = after;
  }

  /** Fills the whole message from an array of numbers. */
  void copyFrom(Object array, ValueLayout element, int count) {
    int target = at(0, (int) element.byteSize() * count);
    MemorySegment.copy(array, 0, MemorySegment.ofArray(bytes), element, target, count);
  }

  private int at(int offset, int size) {
    Objects.checkFromIndexSize(offset, size, length());
    if (offset > filled) {
      zeroUpTo(offset);
    }
    filled = Math.max(filled, offset + size);
    return start + offset;
  }

  private void zeroUpTo(int end) {
    Arrays.fill(bytes, start + filled, start + end, (byte) 0);
  }
}
