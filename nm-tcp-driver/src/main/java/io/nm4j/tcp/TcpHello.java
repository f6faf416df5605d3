package io.nm4j.tcp;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The first bytes that a dialler sends on each of a link's two connections. The acceptor sends them
 * back on the packet connection once it has both.
 *
 * <pre>
 * | "NM4T" | version, 2 bytes | 0 packets or 1 keepalive, 2 bytes | link, 8 bytes |  little-endian
 * </pre>
 *
 * @param link a random number that pairs the two connections
 */
record TcpHello(int version, boolean forKeepalive, long link) {
  static final int BYTES = 16;
  static final int VERSION = 1;

  /**
   * "NM4TBUSY", which an acceptor in a shortage sends before it closes. It is shorter than a hello,
   * so a dialler that does not know it sees only the close.
   */
  static final long BUSY = 0x4e4d3454_42555359L;

  private static final int MAGIC = 0x54344d4e;

  static TcpHello decode(ByteBuffer bytes) throws ProtocolException {
    ByteBuffer in = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
    if (in.getInt() != MAGIC) {
      throw new ProtocolException("what answers there is not an nm4j node");
    }
    return new TcpHello(Short.toUnsignedInt(in.getShort()), in.getShort() != 0, in.getLong());
  }

  ByteBuffer encode() {
    ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(MAGIC).putShort((short) version).putShort((short) (forKeepalive ? 1 : 0));
    return out.putLong(link).flip();
  }
}
