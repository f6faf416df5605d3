package io.nm4j.ranks;

import static io.nm4j.core.wire.Frame.WORD;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.wire.Stage;
import java.lang.foreign.MemorySegment;

/**
 * A message of a collective. All of a world's envelopes travel on one tag, because a tag in steady
 * use costs the engine far less than a new one for each collective. A long payload follows as a
 * message of its own, straight from and into its array, with the collective's number as its tag.
 *
 * <pre>
 * +--------+-----------+---------------+
 * | number | signature | short payload |
 * +--------+-----------+---------------+      little-endian words
 * | number | ~signature| length        |
 * +--------+-----------+---------------+
 * </pre>
 */
final class Envelope {
  static final long TAG = Long.MIN_VALUE;

  /** The number of a half that a sendReceive leaves out. */
  static final long NO_NUMBER = Long.MIN_VALUE;

  static final int HEAD = 16;
  private static final int SHORT = 2048;

  private Envelope() {}

  static boolean holds(MemorySegment payload) {
    return payload.byteSize() <= SHORT;
  }

  static byte[] write(long number, long signature, MemorySegment payload) {
    boolean inside = holds(payload);
    byte[] bytes = new byte[HEAD + (inside ? (int) payload.byteSize() : Long.BYTES)];
    Stage.putWord(bytes, 0, number);
    Stage.putWord(bytes, 8, inside ? signature : ~signature);
    if (inside) {
      MemorySegment.copy(payload, JAVA_BYTE, 0, bytes, HEAD, bytes.length - HEAD);
    } else {
      Stage.putWord(bytes, HEAD, payload.byteSize());
    }
    return bytes;
  }

  /** Whether a message is long enough for the words that the other methods read. */
  static boolean isWhole(MemorySegment memory, long offset, long length) {
    return length >= HEAD && (length >= HEAD + Long.BYTES || holdsPayload(memory, offset));
  }

  static long number(MemorySegment memory, long offset) {
    return memory.get(WORD, offset);
  }

  static long signature(MemorySegment memory, long offset) {
    long word = memory.get(WORD, offset + 8);
    return word < 0 ? ~word : word;
  }

  static boolean holdsPayload(MemorySegment memory, long offset) {
    return memory.get(WORD, offset + 8) >= 0;
  }

  /** The length of a payload that the envelope does not hold. */
  static long announcedLength(MemorySegment memory, long offset) {
    return memory.get(WORD, offset + HEAD);
  }
}
