package io.nm4j.tcp;

import io.nm4j.core.driver.UnusableException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The driver's address: where it listens, best first.
 *
 * <pre>
 * 1 to 64 times:  | 4 or 16, 1 byte | IP address, that many bytes | port, 2 bytes, little-endian |
 * </pre>
 *
 * The first release reads the first 16, and ignores the rest.
 */
final class Endpoints {
  static final int MAX = 64;

  private static final int MAX_BYTES_EACH = 1 + 16 + Short.BYTES;

  private Endpoints() {}

  static byte[] encode(List<InetSocketAddress> endpoints) {
    ByteBuffer out =
        ByteBuffer.allocate(endpoints.size() * MAX_BYTES_EACH).order(ByteOrder.LITTLE_ENDIAN);
    for (InetSocketAddress endpoint : endpoints) {
      byte[] ip = endpoint.getAddress().getAddress();
      out.put((byte) ip.length).put(ip).putShort((short) endpoint.getPort());
    }
    return Arrays.copyOf(out.array(), out.position());
  }

  static List<InetSocketAddress> decode(byte[] address) throws UnusableException {
    ByteBuffer in = ByteBuffer.wrap(address).order(ByteOrder.LITTLE_ENDIAN);
    List<InetSocketAddress> endpoints = new ArrayList<>();
    try {
      do {
        byte[] ip = new byte[Byte.toUnsignedInt(in.get())];
        in.get(ip);
        endpoints.add(
            new InetSocketAddress(
                InetAddress.getByAddress(ip), Short.toUnsignedInt(in.getShort())));
      } while (in.hasRemaining() && endpoints.size() < MAX);
    } catch (BufferUnderflowException | UnknownHostException e) {
      throw new UnusableException("the peer's tcp address is malformed", e);
    }
    return endpoints;
  }

  static String describe(InetSocketAddress endpoint) {
    InetAddress ip = endpoint.getAddress();
    String host = ip.getHostAddress();
    return (ip instanceof Inet6Address ? "[" + host + "]" : host) + ":" + endpoint.getPort();
  }
}
