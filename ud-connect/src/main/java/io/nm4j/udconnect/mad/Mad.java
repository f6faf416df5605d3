package io.nm4j.udconnect.mad;

import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.Datagrams;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A management datagram. Its first 24 bytes are InfiniBand's common MAD header. Big-endian.
 *
 * <pre>
 *   0 | base version | class | class version | method | status (2) | flags (2) |
 *   8 | transaction id (8)                                                 |
 *  16 | attribute (2) | 0 (2) | attribute modifier (4)                     |
 *  24 | the sender's ContextAddress (32)                                   |
 *  56 | the incarnation that it is meant for (8)                           |
 *  64 | data (176)                                                         |
 * 240 | HMAC-SHA-256 of all the above, cut to 16 bytes; or zeros           |
 * </pre>
 */
public record Mad(
    MadAttribute attribute,
    int version,
    int method,
    MadStatus status,
    long transaction,
    int modifier,
    ContextAddress sender,
    long target,
    ByteBuffer data) {
  public static final int DATA_BYTES = 176;

  static final int VERSION = 1;
  static final int GET = 0x01;
  static final int SET = 0x02;
  static final int RESPONSE = 0x81;
  static final int HMAC_BYTES = 16;
  static final int HMAC_OFFSET = Datagrams.BYTES - HMAC_BYTES;

  private static final byte BASE_VERSION = 1;
  private static final int SENDER_NEEDS_GRH = 1;

  /** Reads a datagram, or returns null if it is not one of ours. */
  static @Nullable Mad decode(byte[] datagram) {
    ByteBuffer in = ByteBuffer.wrap(datagram);
    if (datagram.length != Datagrams.BYTES || in.get() != BASE_VERSION) {
      return null;
    }
    int managementClass = Byte.toUnsignedInt(in.get());
    int version = Byte.toUnsignedInt(in.get());
    int method = Byte.toUnsignedInt(in.get());
    MadStatus status = MadStatus.of(in.getChar());
    int flags = in.getChar();
    long transaction = in.getLong();
    MadAttribute attribute = new MadAttribute(managementClass, in.getInt() >>> 16);
    int modifier = in.getInt();
    ContextAddress sender;
    try {
      sender = ContextAddress.read(in).withGrh((flags & SENDER_NEEDS_GRH) != 0);
    } catch (IllegalArgumentException e) {
      return null;
    }
    long target = in.getLong();
    ByteBuffer data = in.slice(in.position(), DATA_BYTES);
    return new Mad(attribute, version, method, status, transaction, modifier, sender, target, data);
  }

  byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(Datagrams.BYTES).limit(HMAC_OFFSET);
    out.put(BASE_VERSION).put((byte) attribute.managementClass());
    out.put((byte) version)
        .put((byte) method)
        .putInt(status.code << 16 | (sender.needsGrh() ? SENDER_NEEDS_GRH : 0));
    out.putLong(transaction).putInt(attribute.id() << 16).putInt(modifier);
    sender.write(out);
    return out.putLong(target).put(data.duplicate()).array();
  }

  Mad response(ContextAddress from, MadStatus outcome, ByteBuffer answer) {
    return new Mad(
        attribute,
        VERSION,
        RESPONSE,
        outcome,
        transaction,
        modifier,
        from,
        sender.incarnation(),
        answer);
  }
}
