package io.nm4j.core.setting;

import java.net.InetAddress;

/** An IP address and the length of its network prefix. Immutable. */
public record Subnet(InetAddress address, int bits) {
  /**
   * Reads {@code 192.0.2.0/24} or {@code 2001:db8::/32}.
   *
   * @throws IllegalArgumentException if it is anything else
   */
  static Subnet parse(String text) {
    int slash = text.indexOf('/');
    InetAddress address = InetAddress.ofLiteral(text.substring(0, slash));
    String bits = text.substring(slash + 1);
    int most = address.getAddress().length * Byte.SIZE;
    if (!bits.matches("[0-9]{1,3}") || Integer.parseInt(bits) > most) {
      throw new IllegalArgumentException(
          "the prefix of %s must be from 0 to %d".formatted(text, most));
    }
    return new Subnet(address, Integer.parseInt(bits));
  }

  public boolean contains(InetAddress other) {
    byte[] ours = address.getAddress();
    byte[] theirs = other.getAddress();
    boolean equal = ours.length == theirs.length;
    for (int bit = 0; equal && bit < bits; bit++) {
      equal = ((ours[bit / Byte.SIZE] ^ theirs[bit / Byte.SIZE]) & 0x80 >> bit % Byte.SIZE) == 0;
    }
    return equal;
  }
}
