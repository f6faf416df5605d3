package io.nm4j.core.receive;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The message that is being handed to a {@link Receive}. There is one for each engine, valid only
 * during {@link Receive#take}.
 */
public final class Arrival {
  private MemorySegment memory = MemorySegment.NULL;
  private byte @Nullable [] owned;
  private Object source = this;
  private long offset;
  private long length;
  private long tag;

  Arrival() {}

  /** Describes bytes that the engine needs back. */
  @SuppressWarnings("MemorySegmentReferenceEquality")
  Arrival lent(InStream stream, MemorySegment memory, long offset, long length) {
    // A reference store costs a fence under G1, and these seldom change.
    if (this.memory != memory) {
      this.memory = memory;
      owned = null;
    }
    if (source != stream.inbox.attachment()) {
      source = stream.inbox.attachment();
    }
    this.offset = offset;
    this.length = length;
    tag = stream.tag;
    return this;
  }

  /** Describes the next message of the same stream, in the same memory. */
  Arrival movedTo(long offset, long length) {
    this.offset = offset;
    this.length = length;
    return this;
  }

  /** Describes an array that the receiver may keep. */
  Arrival given(InStream stream, byte[] bytes) {
    lent(stream, MemorySegment.ofArray(bytes), 0, bytes.length);
    owned = bytes;
    return this;
  }

  /** Lets go of a message that may be large. */
  void clear() {
    memory = MemorySegment.NULL;
    owned = null;
  }

  public MemorySegment memory() {
    return memory;
  }

  public long offset() {
    return offset;
  }

  public long length() {
    return length;
  }

  public long tag() {
    return tag;
  }

  /** The attachment of the gate that it came from. */
  public Object source() {
    return source;
  }

  /** The payload as an array that the caller may keep once it takes the message. */
  public byte[] bytes() {
    if (owned != null) {
      return owned;
    }
    byte[] copy = new byte[(int) length];
    MemorySegment.copy(memory, JAVA_BYTE, offset, copy, 0, copy.length);
    return copy;
  }
}
