package io.nm4j.cli.bench;

import io.nm4j.Decoder;
import io.nm4j.Encoder;
import io.nm4j.MessageView;
import io.nm4j.WritableView;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Makes and reads the messages. While timing, every message is one array, and only its first word
 * is read. While checking, each is different and all of it is compared. One thread at a time.
 */
final class Payloads implements Encoder<byte[]>, Decoder<byte[]> {
  final byte[] constant;
  private final boolean checking;
  private long sent;
  private long received;

  /** Keeps the compiler from dropping the reads. */
  @SuppressWarnings("UnusedVariable")
  private long sum;

  Payloads(int size, boolean checking) {
    this.constant = numbered(size, -1);
    this.checking = checking;
  }

  boolean isChecking() {
    return checking;
  }

  byte[] next() {
    return checking ? numbered(constant.length, sent++) : constant;
  }

  void read(byte[] message) {
    if (!checking) {
      sum += message.length == 0 ? 0 : message[0];
    } else if (!Arrays.equals(message, numbered(constant.length, received++))) {
      throw new IllegalStateException("message " + received + " did not arrive as it was sent");
    }
  }

  @Override
  public int size(byte[] message) {
    return message.length;
  }

  @Override
  public void encode(byte[] message, WritableView view) {
    view.copyFrom(0, message, 0, message.length);
  }

  /** Reads in place. It returns the constant payload, so that nothing is allocated. */
  @Override
  public byte[] decode(MessageView view) {
    if (checking) {
      read(view.toByteArray());
    } else if (view.length() >= Long.BYTES) {
      sum += view.getLong(0);
    }
    return constant;
  }

  private static byte[] numbered(int size, long number) {
    byte[] bytes = new byte[size];
    new SplittableRandom(number).nextBytes(bytes);
    return bytes;
  }
}
