package io.nm4j.ranks;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The header of a collective's message, with the payload inline if it is short. All of a world's
 * envelopes use one tag, because a tag in steady use costs the engine far less than a new one for
 * each collective. A long payload follows as a separate message, straight from and into its memory,
 * with the collective's sequence number as its tag.
 *
 * <pre>
 * +----------+-----------+---------------+
 * | sequence | signature | short payload |
 * +----------+-----------+---------------+      little-endian words
 * | sequence | ~signature| length        |
 * +----------+-----------+---------------+
 * </pre>
 */
final class Envelope {
  static final long TAG = Long.MIN_VALUE;

  /** The sequence number of a send or receive that a sendReceive omits. */
  static final long NO_SEQUENCE = Long.MIN_VALUE;

  static final int HEADER_BYTES = 16;
  static final int MAX_INLINE_BYTES = 2048;

  private static final ValueLayout.OfLong WORD =
      ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Envelope() {}

  static boolean fitsInline(MemorySegment payload) {
    return payload.byteSize() <= MAX_INLINE_BYTES;
  }

  static byte[] write(long sequence, long signature, MemorySegment payload) {
    byte[] bytes = new byte[length(payload)];
    write(bytes, sequence, signature, payload);
    return bytes;
  }

  static int length(MemorySegment payload) {
    return HEADER_BYTES + (fitsInline(payload) ? (int) payload.byteSize() : Long.BYTES);
  }

  static void write(byte[] bytes, long sequence, long signature, MemorySegment payload) {
    boolean inline = fitsInline(payload);
    WORDS.set(bytes, 0, sequence);
    WORDS.set(bytes, 8, inline ? signature : ~signature);
    if (inline) {
      MemorySegment.copy(payload, JAVA_BYTE, 0, bytes, HEADER_BYTES, (int) payload.byteSize());
    } else {
      WORDS.set(bytes, HEADER_BYTES, payload.byteSize());
    }
  }

  /** Whether a message is long enough for the header fields that the other methods read. */
  static boolean hasFullHeader(MemorySegment memory, long offset, long length) {
    return length >= HEADER_BYTES
        && (length >= HEADER_BYTES + Long.BYTES || hasInlinePayload(memory, offset));
  }

  static long sequence(MemorySegment memory, long offset) {
    return memory.get(WORD, offset);
  }

  static long signature(MemorySegment memory, long offset) {
    long word = memory.get(WORD, offset + 8);
    return word < 0 ? ~word : word;
  }

  static boolean hasInlinePayload(MemorySegment memory, long offset) {
    return memory.get(WORD, offset + 8) >= 0;
  }

  /** The length of a payload that follows as a separate message. */
  static long announcedLength(MemorySegment memory, long offset) {
    return memory.get(WORD, offset + HEADER_BYTES);
  }
}
