package io.nm4j.udconnect.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.udconnect.mad.Mad;
import java.nio.ByteBuffer;

/**
 * A context's description of itself. Big-endian.
 *
 * <pre>
 *  0           8      12            16           20                 28
 *  | node GUID | port | connections | peer limit | registered bytes | length (1), device name |
 * </pre>
 */
public record NodeInfo(
    String device, long guid, int port, int connections, int peerLimit, long registeredBytes) {
  private static final int MAX_NAME_BYTES = 64;

  static NodeInfo decode(ByteBuffer in) {
    long guid = in.getLong();
    int port = in.getInt();
    int connections = in.getInt();
    int peerLimit = in.getInt();
    long registeredBytes = in.getLong();
    byte[] name = new byte[Math.min(Byte.toUnsignedInt(in.get()), MAX_NAME_BYTES)];
    in.get(name);
    return new NodeInfo(
        new String(name, UTF_8), guid, port, connections, peerLimit, registeredBytes);
  }

  ByteBuffer encode() {
    byte[] name = device.getBytes(UTF_8);
    int length = Math.min(name.length, MAX_NAME_BYTES);
    return ByteBuffer.allocate(Mad.DATA_BYTES)
        .putLong(guid)
        .putInt(port)
        .putInt(connections)
        .putInt(peerLimit)
        .putLong(registeredBytes)
        .put((byte) length)
        .put(name, 0, length)
        .flip();
  }
}
