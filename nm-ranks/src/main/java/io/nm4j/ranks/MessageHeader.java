package io.nm4j.ranks;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The start of a point-to-point message. All of a world's use one tag of the engine, so they arrive
 * in order whatever their own tags. A long payload follows on an engine tag of its own; an empty
 * message there says that its send was cancelled.
 *
 * <pre>
 * | source (4) | 0 (4) | tag (8) | short payload        |
 * | source (4) | 1 (4) | tag (8) | length (8) | id (8) |
 * </pre>
 */
final class MessageHeader {
  static final long TAG = Envelope.TAG + 1;
  static final int BYTES = 16;
  static final int LONG_BYTES = 32;
  static final int MAX_INLINE_BYTES = (16 << 10) - BYTES;

  private static final ValueLayout.OfLong WORD =
      ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

  private MessageHeader() {}

  /** Payload tags lie below those of sendReceive. */
  static boolean isPayloadTag(long tag) {
    return tag > TAG && tag < Long.MIN_VALUE / 2;
  }

  /** Ids start at 1. */
  static long payloadTag(long id) {
    return TAG + id;
  }

  static MemorySegment ofShort(int source, long tag) {
    return words(source, tag);
  }

  static MemorySegment ofLong(int source, long tag, long length, long id) {
    return words(1L << Integer.SIZE | source, tag, length, id);
  }

  /** Returns null if it is malformed. */
  static @Nullable Status status(MemorySegment memory, long offset, long length, int ranks) {
    if (length < BYTES) {
      return null;
    }
    long first = memory.get(WORD, offset);
    boolean inline = first >>> Integer.SIZE == 0;
    if ((int) first < 0 || (int) first >= ranks || (!inline && length != LONG_BYTES)) {
      return null;
    }
    return new Status(
        (int) first,
        memory.get(WORD, offset + 8),
        inline ? length - BYTES : memory.get(WORD, offset + BYTES));
  }

  /** The id of a long payload, or 0. */
  static long id(MemorySegment memory, long offset) {
    return memory.get(WORD, offset) >>> Integer.SIZE == 0 ? 0 : memory.get(WORD, offset + 24);
  }

  private static MemorySegment words(long... words) {
    MemorySegment header = MemorySegment.ofArray(new byte[words.length * Long.BYTES]);
    for (int i = 0; i < words.length; i++) {
      header.setAtIndex(WORD, i, words[i]);
    }
    return header;
  }
}
