package io.nm4j.udconnect.connect;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The data of every handshake datagram. Big-endian; an unused field is zero.
 *
 * <pre>
 *  0            8              16            24           28          32      33          34
 *  | sender's id | receiver's id | crossed id | queue pair | first PSN | reads | rejection |
 * </pre>
 *
 * @param crossed in a reply, the id of the sender's own dial that this connection will replace
 */
record ConnectMessage(
    long sender, long receiver, long crossed, QueuePairInfo info, @Nullable Rejection rejection) {
  private static final int BYTES = 34;
  private static final int LOW_24 = 0xffffff;

  static ConnectMessage reject(Rejection rejection) {
    return new ConnectMessage(0, 0, 0, QueuePairInfo.NONE, rejection);
  }

  static ConnectMessage decode(ByteBuffer data) {
    ByteBuffer in = data.duplicate();
    long sender = in.getLong();
    long receiver = in.getLong();
    long crossed = in.getLong();
    QueuePairInfo info =
        new QueuePairInfo(in.getInt() & LOW_24, in.getInt() & LOW_24, Byte.toUnsignedInt(in.get()));
    int code = Byte.toUnsignedInt(in.get());
    return new ConnectMessage(
        sender, receiver, crossed, info, code == 0 ? null : Rejection.of(code));
  }

  ConnectMessage because(Rejection why) {
    return new ConnectMessage(sender, receiver, crossed, info, why);
  }

  ByteBuffer encode() {
    return ByteBuffer.allocate(BYTES)
        .putLong(sender)
        .putLong(receiver)
        .putLong(crossed)
        .putInt(info.queuePair())
        .putInt(info.firstPsn())
        .put((byte) info.readsServed())
        .put((byte) (rejection == null ? 0 : rejection.code))
        .flip();
  }
}
