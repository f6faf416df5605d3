package io.nm4j.udconnect.mad;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.random.RandomGenerator;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The 128-bit secret of a context. It is part of the node's URL, and never of a datagram. */
public record AccessKey(long high, long low) {
  public static final int BYTES = 16;

  private static final String HMAC = "HmacSHA256";

  static {
    // The runtime reads its security files on first use, which must not fall to the engine.
    var _ = new AccessKey(0, 0).hmac(new byte[Mad.HMAC_OFFSET]);
  }

  public static AccessKey generate(RandomGenerator random) {
    return new AccessKey(random.nextLong(), random.nextLong());
  }

  public static AccessKey read(ByteBuffer in) {
    return new AccessKey(in.getLong(), in.getLong());
  }

  public void write(ByteBuffer out) {
    out.putLong(high).putLong(low);
  }

  void sign(byte[] datagram) {
    System.arraycopy(hmac(datagram), 0, datagram, Mad.HMAC_OFFSET, Mad.HMAC_BYTES);
  }

  boolean verify(byte[] datagram) {
    return MessageDigest.isEqual(
        hmac(datagram), Arrays.copyOfRange(datagram, Mad.HMAC_OFFSET, datagram.length));
  }

  private byte[] hmac(byte[] datagram) {
    ByteBuffer secret = ByteBuffer.allocate(BYTES);
    write(secret);
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(new SecretKeySpec(secret.array(), HMAC));
      mac.update(datagram, 0, Mad.HMAC_OFFSET);
      return Arrays.copyOf(mac.doFinal(), Mad.HMAC_BYTES);
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JDK has " + HMAC, e);
    }
  }

  @Override
  public String toString() {
    return "AccessKey[hidden]";
  }
}
