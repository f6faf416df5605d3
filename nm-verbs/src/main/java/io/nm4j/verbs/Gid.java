package io.nm4j.verbs;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A 128-bit global identifier in the form of an IPv6 address, as two big-endian halves. */
public record Gid(long high, long low) {
  public static final Gid ZERO = new Gid(0, 0);

  private static final long IPV4_PREFIX = 0xffffL;

  /** The GID that RoCE v2 gives to an IPv4 address: {@code ::ffff:a.b.c.d}. */
  public static Gid ofIpv4(int address) {
    return new Gid(0, IPV4_PREFIX << 32 | Integer.toUnsignedLong(address));
  }

  public static Gid of(InetAddress address) {
    ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
    return bytes.remaining() == Integer.BYTES
        ? ofIpv4(bytes.getInt())
        : new Gid(bytes.getLong(), bytes.getLong());
  }

  public boolean isIpv4() {
    return high == 0 && low >>> 32 == IPV4_PREFIX;
  }

  /** Whether it is in {@code fe80::/10}. On InfiniBand that is the default subnet prefix. */
  public boolean isLinkLocal() {
    return high >>> 54 == 0xfe80 >>> 6;
  }

  public boolean isMulticast() {
    return high >>> 56 == 0xff || (isIpv4() && (int) low >>> 28 == 0xe);
  }

  public int commonPrefixBits(Gid other) {
    return high == other.high
        ? Long.SIZE + Long.numberOfLeadingZeros(low ^ other.low)
        : Long.numberOfLeadingZeros(high ^ other.high);
  }

  public InetAddress toInetAddress() {
    try {
      return InetAddress.getByAddress(ByteBuffer.allocate(16).putLong(high).putLong(low).array());
    } catch (UnknownHostException e) {
      throw new AssertionError("16 bytes are always an address", e);
    }
  }

  @Override
  public String toString() {
    return (isIpv4() ? "::ffff:" : "") + toInetAddress().getHostAddress();
  }
}
