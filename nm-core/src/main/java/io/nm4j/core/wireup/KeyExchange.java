package io.nm4j.core.wireup;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.driver.LinkPeer;
import io.nm4j.core.wire.MalformedException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * One side's keys for one look-up of a fixed address, where a node gives its URL to whoever proves
 * its secret. Owned by the engine.
 *
 * <p>Both sides draw an X25519 key. The session key is an HMAC, under the secret, of what those
 * agree on and of both public halves. So a recording is of no use in another look-up, and tells an
 * eavesdropper nothing about the secret or the URL, even when the secret is empty. The client
 * proves the key first, so a stranger gets no data against which to test guesses.
 */
public final class KeyExchange {
  static final int KEY_BYTES = 32;
  private static final byte[] BASE_POINT = new byte[KEY_BYTES];
  private static final int TAG_BITS = 128;

  static {
    BASE_POINT[0] = 9;
  }

  private final byte[] scalar = new byte[KEY_BYTES];
  private final byte[] publicKey;

  KeyExchange(RandomGenerator random) {
    random.nextBytes(scalar);
    publicKey = multiply(BASE_POINT);
  }

  /** Has the runtime read its security files, which it does on first use. Not for the engine. */
  public static void prepare() {
    Prepared.ensure();
  }

  byte[] publicKey() {
    return publicKey.clone();
  }

  /** Takes the other side's public key, and returns what the session key is made from. */
  byte[] agree(byte[] theirs, boolean isClient) {
    byte[] transcript = new byte[3 * KEY_BYTES];
    ByteBuffer.wrap(transcript)
        .put(multiply(theirs))
        .put(isClient ? publicKey : theirs)
        .put(isClient ? theirs : publicKey);
    return transcript;
  }

  private byte[] multiply(byte[] point) {
    byte[] bigEndian = new byte[KEY_BYTES];
    for (int i = 0; i < KEY_BYTES; i++) {
      bigEndian[i] = point[KEY_BYTES - 1 - i];
    }
    BigInteger u = new BigInteger(1, bigEndian).clearBit(255);
    try {
      KeyFactory keys = KeyFactory.getInstance("X25519");
      KeyAgreement agreement = KeyAgreement.getInstance("X25519");
      agreement.init(
          keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, scalar)));
      agreement.doPhase(
          keys.generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, u)), true);
      return agreement.generateSecret();
    } catch (InvalidKeyException smallOrder) {
      throw new MalformedException("a public key that agrees on nothing");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every Java runtime must have X25519", e);
    }
  }

  /** What two sides with the same secret now share. */
  record SessionKey(AccessToken key) {
    static SessionKey of(String secret, byte[] transcript, LinkPeer link) {
      AccessToken shared = new AccessToken(("nm4j secret " + secret).getBytes(UTF_8));
      return new SessionKey(new AccessToken(shared.boundTo(link).sign(transcript)));
    }

    byte[] proof() {
      return key.sign("visitor".getBytes(US_ASCII));
    }

    boolean isProof(byte[] proof) {
      return MessageDigest.isEqual(proof(), proof);
    }

    byte[] seal(byte[] url) {
      try {
        return cipher(Cipher.ENCRYPT_MODE).doFinal(url);
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("every Java runtime must have AES-GCM", e);
      }
    }

    /** Null unless the other side sealed it, and so knows the secret too. */
    byte @Nullable [] open(byte[] sealed) {
      try {
        return sealed.length < TAG_BITS / 8 ? null : cipher(Cipher.DECRYPT_MODE).doFinal(sealed);
      } catch (AEADBadTagException forged) {
        return null;
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("every Java runtime must have AES-GCM", e);
      }
    }

    /** The key seals one message only, so its nonce can be fixed. */
    private Cipher cipher(int mode) throws GeneralSecurityException {
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      cipher.init(
          mode,
          new SecretKeySpec(key.sign("url".getBytes(US_ASCII)), "AES"),
          new GCMParameterSpec(TAG_BITS, new byte[12]));
      return cipher;
    }
  }

  /** Goes through every step once, with keys that are then thrown away. */
  private static final class Prepared {
    static {
      KeyExchange exchange = new KeyExchange(new SplittableRandom(0));
      SessionKey session =
          SessionKey.of("", exchange.agree(exchange.publicKey, true), LinkPeer.UNKNOWN);
      var _ = session.open(session.seal(session.proof()));
    }

    static void ensure() {}
  }
}
