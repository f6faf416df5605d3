package io.nm4j.udconnect.datagram;

import io.nm4j.verbs.Gid;
import java.nio.ByteBuffer;

/**
 * Where one incarnation of a context receives datagrams.
 *
 * <pre>
 *  0             8             24           28     30     32
 *  | incarnation |     GID     | queue pair | LID  | MTU  |    big-endian
 * </pre>
 *
 * @param incarnation drawn at random when the context opens, so that a restart on the same port and
 *     queue pair number is another address
 * @param needsGrh whether InfiniBand packets to it need a routing header. These bytes have no room
 *     for that, so whatever holds them carries it too.
 */
public record ContextAddress(
    long incarnation, Gid gid, int queuePair, int lid, int mtu, boolean needsGrh) {
  public static final int BYTES = 32;

  public ContextAddress {
    if (queuePair >>> 24 != 0 || lid >>> 16 != 0) {
      throw new IllegalArgumentException("queue pair " + queuePair + " at LID " + lid);
    }
    if (mtu < 256 || mtu > 4096 || Integer.bitCount(mtu) != 1) {
      throw new IllegalArgumentException("an MTU of " + mtu);
    }
  }

  public ContextAddress(long incarnation, Gid gid, int queuePair, int lid, int mtu) {
    this(incarnation, gid, queuePair, lid, mtu, false);
  }

  /**
   * Reads an address.
   *
   * @throws IllegalArgumentException if a field is out of range
   */
  public static ContextAddress read(ByteBuffer in) {
    return new ContextAddress(
        in.getLong(), new Gid(in.getLong(), in.getLong()), in.getInt(), in.getChar(), in.getChar());
  }

  public ContextAddress withGrh(boolean needed) {
    return new ContextAddress(incarnation, gid, queuePair, lid, mtu, needed);
  }

  public void write(ByteBuffer out) {
    out.putLong(incarnation).putLong(gid.high()).putLong(gid.low());
    out.putInt(queuePair).putChar((char) lid).putChar((char) mtu);
  }
}
