package io.nm4j.core.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * What a node's URL holds. Immutable. The text is {@code nm4j:1:} and then, in unpadded base64url:
 *
 * <pre>
 * +-------------+------------+------------------------------------------------+-----------+
 * | node id: 16 | token: 16  | per driver: size: 1, name, size: 2, address    | CRC-32: 4 |
 * +-------------+------------+------------------------------------------------+-----------+
 * </pre>
 *
 * Numbers are little-endian. The checksum tells a URL that was cut or mistyped from a dead peer.
 */
public final class Contact {
  public static final int TOKEN_BYTES = 16;
  private static final String SCHEME = "nm4j:";
  private static final String PREFIX = SCHEME + "1:";
  private static final int MAX_ADDRESS = 0xffff;
  private static final int MAX_TEXT = 1 << 20;

  private final NodeId id;
  private final byte[] token;
  private final Map<String, byte[]> addresses;

  /** Takes over the arrays, which nobody may change afterwards. */
  public Contact(NodeId id, byte[] token, Map<String, byte[]> addresses) {
    this.id = id;
    this.token = token;
    this.addresses = Collections.unmodifiableMap(new LinkedHashMap<>(addresses));
  }

  /**
   * Reads what {@link #encode} wrote. No error repeats the text, which holds a secret.
   *
   * @throws IllegalArgumentException if it is anything else
   */
  public static Contact parse(String text) {
    String line = text.strip();
    if (!line.startsWith(PREFIX)) {
      throw new IllegalArgumentException(
          line.matches("(?s)nm4j:\\d{1,9}:.*")
              ? "the node URL has version %s, and this release reads version 1"
                  .formatted(line.substring(SCHEME.length(), line.indexOf(':', SCHEME.length())))
              : "not a node URL: pass the result of url().encode(), which starts with " + PREFIX);
    }
    if (line.length() > MAX_TEXT) {
      throw new IllegalArgumentException("the node URL is longer than " + MAX_TEXT + " characters");
    }
    try {
      return read(Base64.getUrlDecoder().decode(line.substring(PREFIX.length())));
    } catch (IllegalArgumentException | BufferUnderflowException e) {
      throw new IllegalArgumentException("the node URL is damaged: it was cut short or changed", e);
    }
  }

  private static Contact read(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int end = bytes.length - Integer.BYTES;
    if (end < 0 || in.getInt(end) != checksum(bytes, end)) {
      throw new IllegalArgumentException("wrong checksum");
    }
    in.limit(end);
    NodeId id = NodeId.read(in);
    byte[] token = take(in, TOKEN_BYTES);
    Map<String, byte[]> addresses = new LinkedHashMap<>();
    while (in.hasRemaining()) {
      String driver = new String(take(in, Byte.toUnsignedInt(in.get())), US_ASCII);
      // A name is shown in errors and logs, and must be written again as it was read.
      if (!driver.chars().allMatch(c -> c > ' ' && c <= '~')) {
        throw new IllegalArgumentException("a driver's name is not printable ASCII");
      }
      addresses.put(driver, take(in, Short.toUnsignedInt(in.getShort())));
    }
    return new Contact(id, token, addresses);
  }

  public String encode() {
    int size = NodeId.BYTES + TOKEN_BYTES + Integer.BYTES;
    for (Map.Entry<String, byte[]> entry : addresses.entrySet()) {
      size += 3 + entry.getKey().length() + entry.getValue().length;
    }
    ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    id.write(out);
    out.put(token);
    addresses.forEach(
        (driver, address) -> {
          if (address.length > MAX_ADDRESS) {
            throw new IllegalStateException(driver + " has an address of " + address.length + " B");
          }
          out.put((byte) driver.length()).put(driver.getBytes(US_ASCII));
          out.putShort((short) address.length).put(address);
        });
    byte[] bytes = new byte[size];
    out.get(0, bytes).putInt(checksum(bytes, size - Integer.BYTES)).get(0, bytes);
    return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  public NodeId id() {
    return id;
  }

  public byte[] token() {
    return token.clone();
  }

  /** The drivers that the node listens on. */
  public Set<String> drivers() {
    return addresses.keySet();
  }

  public byte @Nullable [] address(String driver) {
    byte[] address = addresses.get(driver);
    return address == null ? null : address.clone();
  }

  /** A copy in which one driver has another address. */
  public Contact withAddress(String driver, byte[] address) {
    Map<String, byte[]> changed = new LinkedHashMap<>(addresses);
    changed.put(driver, address);
    return new Contact(id, token, changed);
  }

  /** A copy that lacks one driver's address. */
  public Contact without(String driver) {
    Map<String, byte[]> changed = new LinkedHashMap<>(addresses);
    changed.remove(driver);
    return new Contact(id, token, changed);
  }

  /** Whether both name one node with one token, whatever their addresses. */
  public boolean sameNode(Contact other) {
    return id.equals(other.id) && MessageDigest.isEqual(token, other.token);
  }

  private static byte[] take(ByteBuffer in, int length) {
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
