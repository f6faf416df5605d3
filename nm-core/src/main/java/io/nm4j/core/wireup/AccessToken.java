package io.nm4j.core.wireup;

import io.nm4j.core.driver.LinkPeer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/** A node's secret, which is proven and never sent. Immutable. */
final class AccessToken {
  static final int PROOF_BYTES = 32;
  private static final int BLOCK_BYTES = 64;
  private static final byte INNER_PAD = 0x36;
  private static final byte OUTER_PAD = 0x5c;

  static {
    // The runtime reads its security files on first use, which must not fall to the engine.
    var _ = new AccessToken(new byte[1]).sign(new byte[0]);
  }

  private final byte[] bytes;

  AccessToken(byte[] bytes) {
    this.bytes = bytes.clone();
  }

  /**
   * HMAC-SHA256, as RFC 2104 defines it. {@code javax.crypto.Mac} gives the same result, but its
   * first use loads every security provider before its own, which is a tenth of a rank's start.
   */
  byte[] sign(byte[] statement) {
    MessageDigest sha256 = sha256();
    byte[] key = bytes.length > BLOCK_BYTES ? sha256.digest(bytes) : bytes;
    sha256.update(padded(key, INNER_PAD));
    byte[] inner = sha256.digest(statement);
    sha256.update(padded(key, OUTER_PAD));
    return sha256.digest(inner);
  }

  /** This token as it is proven on one link, so that a proof is of no use on any other. */
  AccessToken boundTo(LinkPeer link) {
    byte[] binding = link.binding();
    return binding.length == 0 ? this : new AccessToken(new AccessToken(binding).sign(bytes));
  }

  boolean signed(byte[] statement, byte[] proof) {
    return MessageDigest.isEqual(sign(statement), proof);
  }

  boolean sameAs(AccessToken other) {
    return MessageDigest.isEqual(bytes, other.bytes);
  }

  private static byte[] padded(byte[] key, byte pad) {
    if (key.length == 0) {
      throw new IllegalArgumentException("an empty token proves nothing");
    }
    byte[] block = Arrays.copyOf(key, BLOCK_BYTES);
    for (int i = 0; i < block.length; i++) {
      block[i] ^= pad;
    }
    return block;
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java runtime must have SHA-256", e);
    }
  }
}
