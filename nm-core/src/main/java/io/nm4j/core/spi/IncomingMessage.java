package io.nm4j.core.spi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.collection.Heap;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The message that is being offered to a {@link ReceiveHandler}. An engine has one, which only it
 * changes, and which is valid only during that call.
 */
public final class IncomingMessage {
  /** Up to here, copying word by word is over before a bulk copy has checked its arguments. */
  private static final int FEW_BYTES = 4 * Long.BYTES;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private MemorySegment memory = MemorySegment.NULL;
  private byte @Nullable [] owned;
  private Object source = this;
  private long offset;
  private long length;
  private long tag;

  /** Describes bytes that are valid only during the call. */
  @SuppressWarnings("MemorySegmentReferenceEquality")
  public IncomingMessage inPlace(
      Object source, long tag, MemorySegment memory, long offset, long length) {
    // A reference store costs a fence under G1, and these seldom change.
    if (this.memory != memory) {
      this.memory = memory;
      owned = null;
    }
    if (this.source != source) {
      this.source = source;
    }
    this.tag = tag;
    return at(offset, length);
  }

  /** Describes another message of the same source and tag, in the same memory. */
  public IncomingMessage at(long offset, long length) {
    this.offset = offset;
    this.length = length;
    return this;
  }

  /** Describes an array that the handler may keep. */
  public IncomingMessage ofArray(Object source, long tag, byte[] bytes) {
    inPlace(source, tag, MemorySegment.ofArray(bytes), 0, bytes.length);
    owned = bytes;
    return this;
  }

  /** Drops the reference to a message that may be large. */
  public void clear() {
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

  /** The {@linkplain Endpoint#attachment attachment} of the gate that it came from. */
  public Object source() {
    return source;
  }

  /** The payload, as an array that the handler may keep if it consumes the message. */
  public byte[] bytes() {
    if (owned != null) {
      return owned;
    }
    byte[] copy = Heap.newBytes((int) length);
    if (length > FEW_BYTES || length < Long.BYTES) {
      MemorySegment.copy(memory, JAVA_BYTE, offset, copy, 0, copy.length);
    } else {
      // The last word may overlap the one before it.
      int last = copy.length - Long.BYTES;
      for (long at = 0; at < last; at += Long.BYTES) {
        WORDS.set(copy, (int) at, memory.get(Frame.WORD, offset + at));
      }
      WORDS.set(copy, last, memory.get(Frame.WORD, offset + last));
    }
    return copy;
  }
}
