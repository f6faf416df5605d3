package io.nm4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.IncomingMessage;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;

/**
 * A read-only view of a message, lent to a {@link Decoder}. It is reused, and throws {@link
 * IllegalStateException} on another thread or once the decoder has returned. Numbers are
 * little-endian, offsets are in bytes, and reading past the end throws {@link
 * IndexOutOfBoundsException}.
 */
public final class MessageView {
  private final IncomingMessage message;
  private final EngineExecutor loop;
  private boolean lent;

  MessageView(IncomingMessage message, EngineExecutor loop) {
    this.message = message;
    this.loop = loop;
  }

  <T> T decodeWith(Decoder<T> decoder) {
    lent = true;
    try {
      return Objects.requireNonNull(decoder.decode(this), "the decoder returned null");
    } finally {
      lent = false;
    }
  }

  /** The size in bytes. */
  public int length() {
    check();
    return (int) message.length();
  }

  /** The tag that it was sent with. */
  public long tag() {
    check();
    return message.tag();
  }

  /** The gate that it came from, which may be kept. */
  public Gate source() {
    check();
    return (Gate) message.source();
  }

  /** Reads one byte. */
  public byte getByte(int offset) {
    return message.memory().get(JAVA_BYTE, at(offset, Byte.BYTES));
  }

  /** Reads two bytes. */
  public short getShort(int offset) {
    return message.memory().get(ViewLayouts.SHORT, at(offset, Short.BYTES));
  }

  /** Reads four bytes. */
  public int getInt(int offset) {
    return message.memory().get(ViewLayouts.INT, at(offset, Integer.BYTES));
  }

  /** Reads eight bytes. */
  public long getLong(int offset) {
    return message.memory().get(ViewLayouts.LONG, at(offset, Long.BYTES));
  }

  /** Reads four bytes. */
  public float getFloat(int offset) {
    return Float.intBitsToFloat(getInt(offset));
  }

  /** Reads eight bytes. */
  public double getDouble(int offset) {
    return Double.longBitsToDouble(getLong(offset));
  }

  /** Copies {@code length} bytes from {@code offset} into an array. */
  public void copyTo(int offset, byte[] target, int targetOffset, int length) {
    MemorySegment.copy(
        message.memory(), JAVA_BYTE, at(offset, length), target, targetOffset, length);
  }

  /** Copies {@code length} bytes from {@code offset} into a segment. */
  public void copyTo(int offset, MemorySegment target, long targetOffset, int length) {
    MemorySegment.copy(message.memory(), at(offset, length), target, targetOffset, length);
  }

  /** Copies the whole message to the start of an array. */
  public void copyTo(byte[] target) {
    copyTo(0, target, 0, length());
  }

  /** Copies the whole message to the start of a segment. */
  public void copyTo(MemorySegment target) {
    copyTo(0, target, 0, length());
  }

  /** A copy of the whole message. */
  public byte[] toByteArray() {
    byte[] copy = new byte[length()];
    copyTo(copy);
    return copy;
  }

  /** Fills an array of numbers from the whole message. */
  void copyTo(Object array, ValueLayout element, int count) {
    MemorySegment.copy(message.memory(), element, at(0, length()), array, 0, count);
  }

  private long at(int offset, int size) {
    return message.offset() + Objects.checkFromIndexSize(offset, size, length());
  }

  private void check() {
    if (!lent || !loop.inLoop()) {
      throw new IllegalStateException(
          "a MessageView is valid only inside its decoder; copy out what you need");
    }
  }
}
