package io.nm4j.ranks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * A control message between the watchdogs of two ranks. It is not ordered with collectives.
 *
 * <pre>
 * kind: 1   rank: 4   toSpace: 4   fromSpace: 4   fromJobRank: 4   key: 8   signature: 8   text
 * </pre>
 *
 * @param rank the awaited rank, in the world
 * @param toSpace the receiver's tag space for the world
 * @param fromSpace the sender's tag space for the world, to which a reply goes
 * @param key identifies the call. For a failed sendReceive, it is the receiver's {@linkplain
 *     SendReceiveTracker half}
 * @param signature the sender's call; in a query about a sendReceive, the receiver's half instead
 */
record WatchdogMessage(
    Kind kind,
    int rank,
    int toSpace,
    int fromSpace,
    int fromJobRank,
    long key,
    long signature,
    String text) {
  enum Kind {
    /** A query: the sender has waited a long time for the receiver in this call. */
    WAITING,
    /** The reply from a rank that has closed that world. */
    LEFT,
    /** The collective has failed: a rank was lost, a rank left, or something else. */
    FAILED_LOST,
    FAILED_CLOSED,
    FAILED
  }

  private static final List<Kind> KINDS = List.of(Kind.values());
  private static final int HEADER_BYTES = 33;
  private static final int MAX_TEXT = 2000;

  byte[] encode() {
    byte[] textBytes = text.substring(0, Math.min(text.length(), MAX_TEXT)).getBytes(UTF_8);
    return ByteBuffer.allocate(HEADER_BYTES + textBytes.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put((byte) KINDS.indexOf(kind))
        .putInt(rank)
        .putInt(toSpace)
        .putInt(fromSpace)
        .putInt(fromJobRank)
        .putLong(key)
        .putLong(signature)
        .put(textBytes)
        .array();
  }

  /** Throws if the bytes are malformed. */
  static WatchdogMessage decode(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    return new WatchdogMessage(
        KINDS.get(in.get()),
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getInt(),
        in.getLong(),
        in.getLong(),
        new String(bytes, HEADER_BYTES, bytes.length - HEADER_BYTES, UTF_8));
  }
}
