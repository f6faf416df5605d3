package io.nm4j.shm;

import io.nm4j.core.driver.UnusableException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.UUID;

/**
 * Where a driver listens.
 *
 * <pre>
 * | boot, 8 bytes | namespace, 8 bytes | id, 8 bytes |    little-endian
 * </pre>
 *
 * @param boot the kernel's random boot id, its halves XORed; 0 if unknown
 * @param namespace the inode of the network namespace that holds the socket's name; 0 if unknown
 * @param id the random part of that name
 */
record ShmAddress(long boot, long namespace, long id) {
  private static final int BYTES = 3 * Long.BYTES;
  private static final long UNKNOWN = 0;

  static ShmAddress local(long id) {
    return new ShmAddress(localBoot(), localNamespace(), id);
  }

  static ShmAddress decode(byte[] bytes) throws UnusableException {
    if (bytes.length != BYTES) {
      throw new UnusableException(
          "the peer's shm address has %d bytes, not %d".formatted(bytes.length, BYTES));
    }
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    return new ShmAddress(in.getLong(), in.getLong(), in.getLong());
  }

  byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return out.putLong(boot).putLong(namespace).putLong(id).array();
  }

  String socketName() {
    return "nm4j-" + HexFormat.of().toHexDigits(id);
  }

  /** Throws if the peer is known to be unreachable. Unknown fields pass the check. */
  void requireReachable(ShmAddress peer) throws UnusableException {
    if (differ(boot, peer.boot)) {
      throw new UnusableException("the peer is on another host");
    }
    if (differ(namespace, peer.namespace)) {
      throw new UnusableException(
          "the peer is in network namespace %d and this node is in %d; shm needs them in the same one"
              .formatted(peer.namespace, namespace));
    }
  }

  private static boolean differ(long ours, long theirs) {
    return ours != theirs && ours != UNKNOWN && theirs != UNKNOWN;
  }

  private static long localBoot() {
    try {
      UUID id =
          UUID.fromString(Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip());
      return id.getMostSignificantBits() ^ id.getLeastSignificantBits();
    } catch (IOException | IllegalArgumentException hidden) {
      return UNKNOWN;
    }
  }

  private static long localNamespace() {
    try {
      return (Long) Files.getAttribute(Path.of("/proc/self/ns/net"), "unix:ino");
    } catch (IOException hidden) {
      return UNKNOWN;
    }
  }
}
