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
   * Flags in the version, so that the first release refuses them. With this one the link has no
   * keepalive connection, which a balancer might send to another node.
   */
  static final int ALONE = 2;

  /** The TLS handshake follows the hellos, on the packet connection. */
  static final int TLS = 4;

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

  boolean has(int flag) {
    return (version & flag) != 0;
  }

  boolean isKnown() {
    return (version & ~(ALONE | TLS)) == VERSION;
  }

  /** The same link's hello on its packet connection, or on its keepalive connection. */
  TcpHello on(boolean keepalive) {
    return new TcpHello(version, keepalive, link);
  }

  ByteBuffer encode() {
    ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(MAGIC).putShort((short) version).putShort((short) (forKeepalive ? 1 : 0));
    return out.putLong(link).flip();
  }
}
