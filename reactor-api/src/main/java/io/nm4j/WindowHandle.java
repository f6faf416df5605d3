package io.nm4j;

import io.nm4j.core.wire.NodeId;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Names a window. It carries no key: the owner checks each peer's first access.
 *
 * <pre>
 * | version: 1 | writable: 1 | node id: 16 | window id: 8 | size: 8 |     little-endian
 * </pre>
 */
record WindowHandle(NodeId owner, long id, long size, boolean writable) {
  private static final byte VERSION = 1;
  private static final int BYTES = 34;

  static WindowHandle parse(byte[] bytes, NodeId expectedOwner) {
    if (bytes.length != BYTES || bytes[0] != VERSION) {
      throw new IllegalArgumentException(
          "these " + bytes.length + " bytes are not a window handle");
    }
    ByteBuffer in = ByteBuffer.wrap(bytes, 2, BYTES - 2).order(ByteOrder.LITTLE_ENDIAN);
    NodeId owner = NodeId.read(in);
    if (!owner.equals(expectedOwner)) {
      throw new IllegalArgumentException(
          "the window is node %s's, and this gate leads to node %s"
              .formatted(owner, expectedOwner));
    }
    WindowHandle handle = new WindowHandle(owner, in.getLong(), in.getLong(), bytes[1] != 0);
    if (handle.size <= 0) {
      throw new IllegalArgumentException("the window handle gives a size of " + handle.size);
    }
    return handle;
  }

  byte[] encode() {
    byte[] bytes = new byte[BYTES];
    ByteBuffer out = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    owner.write(out.put(VERSION).put((byte) (writable ? 1 : 0)));
    out.putLong(id).putLong(size);
    return bytes;
  }
}
