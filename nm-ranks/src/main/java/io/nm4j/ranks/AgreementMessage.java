package io.nm4j.ranks;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * A step of an {@link Agreement}. Little-endian.
 *
 * <pre>
 * kind: 1   revokes: 1   toSpace: 4   fromSpace: 4   fromJobRank: 4   from: 4   to: 4   number: 8   values: 4 each
 * </pre>
 *
 * @param revokes what its sender has given up on in the world, because a rank is lost
 * @param from the sender's rank in the world
 * @param number the position of the agreement among the world's
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
record AgreementMessage(
    Kind kind,
    Revocation revokes,
    int toSpace,
    int fromSpace,
    int fromJobRank,
    int from,
    int to,
    long number,
    int[] values) {
  enum Kind {
    /** From the coordinator, which lacks the receiver's contribution. */
    QUERY,
    /** The sender's value, and then the ranks that it knows to be lost. */
    CONTRIBUTE,
    /** A value for each rank. */
    PROPOSE,
    ACCEPT,
    /** As PROPOSE. */
    DECIDE
  }

  /** Each level includes those before it. */
  enum Revocation {
    NONE,
    COLLECTIVES,
    EVERYTHING
  }

  private static final int HEADER_BYTES = 30;
  private static final List<Kind> KINDS = List.of(Kind.values());
  private static final List<Revocation> REVOCATIONS = List.of(Revocation.values());

  byte[] encode() {
    ByteBuffer out =
        ByteBuffer.allocate(HEADER_BYTES + Integer.BYTES * values.length)
            .order(ByteOrder.LITTLE_ENDIAN);
    out.put((byte) KINDS.indexOf(kind)).put((byte) REVOCATIONS.indexOf(revokes));
    out.putInt(toSpace)
        .putInt(fromSpace)
        .putInt(fromJobRank)
        .putInt(from)
        .putInt(to)
        .putLong(number)
        .asIntBuffer()
        .put(values);
    return out.array();
  }

  /** Throws if the bytes are malformed. */
  static AgreementMessage decode(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int[] values = new int[(bytes.length - HEADER_BYTES) / Integer.BYTES];
    var message =
        new AgreementMessage(
            KINDS.get(in.get()),
            REVOCATIONS.get(in.get()),
            in.getInt(),
            in.getInt(),
            in.getInt(),
            in.getInt(),
            in.getInt(),
            in.getLong(),
            values);
    in.asIntBuffer().get(values);
    return message;
  }
}
