package io.nm4j.ranks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * What referees tell each other, outside the order of collectives.
 *
 * <pre>
 * kind: 1   rank: 4   toSpace: 4   fromSpace: 4   fromJobRank: 4   key: 8   signature: 8   text
 * </pre>
 *
 * @param rank in the world, of the one that is waited for
 * @param toSpace names the world, as the receiver knows it
 * @param fromSpace names the world as the sender knows it, for the answer
 * @param key names the call. For a failed sendReceive, it is the receiver's {@linkplain Halves
 *     half}
 * @param signature in a question about a sendReceive, the receiver's half instead
 */
record Notice(
    Kind kind,
    int rank,
    int toSpace,
    int fromSpace,
    int fromJobRank,
    long key,
    long signature,
    String text) {
  enum Kind {
    /** "I have long been waiting for you in this call." */
    WAITING,
    /** The answer from a rank that has closed that world. */
    LEFT,
    /** The collective has failed: a rank was lost, a rank left, or something else. */
    FAILED_LOST,
    FAILED_CLOSED,
    FAILED
  }

  private static final List<Kind> KINDS = List.of(Kind.values());
  private static final int HEAD = 33;
  private static final int MAX_TEXT = 2000;

  byte[] encode() {
    byte[] words = text.substring(0, Math.min(text.length(), MAX_TEXT)).getBytes(UTF_8);
    return ByteBuffer.allocate(HEAD + words.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put((byte) KINDS.indexOf(kind))
        .putInt(rank)
        .putInt(toSpace)
        .putInt(fromSpace)
        .putInt(fromJobRank)
        .putLong(key)
        .putLong(signature)
        .put(words)
        .array();
  }

  /** Throws if the bytes are not a notice. */
  static Notice decode(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    return new Notice(
        KINDS.get(in.get()),
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getLong(),
        in.getLong(),
        new String(bytes, HEAD, bytes.length - HEAD, UTF_8));
  }
}
