package io.nm4j.softhca.wire;

import io.nm4j.verbs.Completions;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;

/**
 * The 40 bytes that precede a datagram in its receive buffer.
 *
 * <pre>
 * GRH   | 6:4 class:8 flow:20 | length:16 | next:8 | hops:8 | source GID | destination GID |
 * IPv4  | 20 undefined bytes  | the IPv4 header                                            |
 * none  | 40 undefined bytes                                                               |
 * </pre>
 */
public final class RoutingHeader {
  private static final int IPV4_BYTES = 20;
  private static final int UDP_BYTES = 8;
  private static final int UDP = 17;
  private static final int IB_TRANSPORT = 0x1b;
  private static final int HOPS = 64;

  /** BTH, DETH and ICRC. */
  private static final int TRANSPORT_BYTES = 24;

  private RoutingHeader() {}

  public static byte[] of(Packet datagram, RandomGenerator undefined) {
    byte[] bytes = new byte[Completions.GRH_BYTES];
    undefined.nextBytes(bytes);
    Route route = datagram.route;
    boolean ethernet = route.sourceLid() == 0;
    int length =
        (ethernet ? UDP_BYTES : 0)
            + TRANSPORT_BYTES
            + (datagram.operation.hasImmediate() ? Integer.BYTES : 0)
            + ((datagram.payload.length + 3) & ~3);
    ByteBuffer header = ByteBuffer.wrap(bytes);
    if (ethernet && route.source().isIpv4()) {
      header.position(bytes.length - IPV4_BYTES);
      header.putInt(0x4500 << 16 | (IPV4_BYTES + length)).putInt(0x4000);
      header.putInt(HOPS << 24 | UDP << 16);
      header.putInt((int) route.source().low()).putInt((int) route.destination().low());
      int sum = 0;
      for (int at = bytes.length - IPV4_BYTES; at < bytes.length; at += 2) {
        sum += header.getChar(at);
        sum = (sum & 0xffff) + (sum >>> 16);
      }
      header.putShort(bytes.length - 10, (short) ~sum);
    } else if (route.global()) {
      header.putInt(6 << 28).putInt(length << 16 | (ethernet ? UDP : IB_TRANSPORT) << 8 | HOPS);
      header.putLong(route.source().high()).putLong(route.source().low());
      header.putLong(route.destination().high()).putLong(route.destination().low());
    }
    return bytes;
  }
}
