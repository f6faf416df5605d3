package io.nm4j.benchmarks.worker;

import io.nm4j.MessageView;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Makes and reads the messages of one size. While timing, every message is one array, and only its
 * start is read. While checking, each is different and all of it is compared. One thread at a time.
 */
final class Payloads {
  final int size;
  final boolean checking;
  private final byte[] constant;
  private long sent;
  private long received;

  Payloads(int size, boolean checking) {
    this.size = size;
    this.checking = checking;
    constant = numbered(-1);
  }

  byte[] next() {
    return checking ? numbered(sent++) : constant;
  }

  byte read(byte[] message) {
    if (checking && !Arrays.equals(message, numbered(received++))) {
      throw new IllegalStateException("message " + received + " did not arrive as it was sent");
    }
    return message[0];
  }

  /** Reads in place. Every {@code Byte} is cached, so this allocates nothing while timing. */
  Byte decode(MessageView view) {
    return checking ? read(view.toByteArray()) : (byte) view.getLong(0);
  }

  private byte[] numbered(long number) {
    byte[] bytes = new byte[size];
    new SplittableRandom(number).nextBytes(bytes);
    return bytes;
  }
}
