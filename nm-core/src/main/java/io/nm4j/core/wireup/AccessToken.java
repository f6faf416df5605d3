package io.nm4j.core.wireup;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** A node's secret, which is proven and never sent. Immutable. */
final class AccessToken {
  static final int PROOF_BYTES = 32;
  private static final String ALGORITHM = "HmacSHA256";

  static {
    // The runtime reads its security files on first use, which must not fall to the engine.
    var _ = new AccessToken(new byte[1]).sign(new byte[0]);
  }

  private final byte[] bytes;

  AccessToken(byte[] bytes) {
    this.bytes = bytes.clone();
  }

  byte[] sign(byte[] statement) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(bytes, ALGORITHM));
      return mac.doFinal(statement);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every Java runtime must have " + ALGORITHM, e);
    }
  }

  boolean signed(byte[] statement, byte[] proof) {
    return MessageDigest.isEqual(sign(statement), proof);
  }

  boolean sameAs(AccessToken other) {
    return MessageDigest.isEqual(bytes, other.bytes);
  }
}
