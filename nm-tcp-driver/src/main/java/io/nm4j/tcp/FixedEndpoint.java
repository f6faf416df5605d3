package io.nm4j.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.driver.UnusableException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One address of a fixed address's host. As a driver's address it starts with a zero, which no
 * node's own does, and it never leaves this process. Immutable.
 *
 * <pre>
 * | 0 | size, 1 byte | host, UTF-8 | one of {@link Endpoints} |
 * </pre>
 *
 * @param host as it was typed, which is what a certificate must name
 */
public record FixedEndpoint(String host, InetSocketAddress endpoint) {
  private static final int HEAD_BYTES = 2;
  private static final int MAX_HOST_BYTES = 255;

  /** Null if the address is a node's own. */
  static @Nullable FixedEndpoint decode(byte[] address) throws UnusableException {
    if (address.length < HEAD_BYTES || address[0] != 0) {
      return null;
    }
    int end = Math.min(address.length, HEAD_BYTES + Byte.toUnsignedInt(address[1]));
    return new FixedEndpoint(
        new String(address, HEAD_BYTES, end - HEAD_BYTES, UTF_8),
        Endpoints.decode(Arrays.copyOfRange(address, end, address.length)).getFirst());
  }

  public byte[] encode() {
    byte[] name = host.getBytes(UTF_8);
    int size = Math.min(name.length, MAX_HOST_BYTES);
    byte[] rest = Endpoints.encode(List.of(endpoint));
    return ByteBuffer.allocate(HEAD_BYTES + size + rest.length)
        .put((byte) 0)
        .put((byte) size)
        .put(name, 0, size)
        .put(rest)
        .array();
  }
}
