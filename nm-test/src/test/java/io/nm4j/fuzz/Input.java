package io.nm4j.fuzz;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/**
 * A fuzzer's bytes, read as a run of choices. Past their end every choice is zero, so any bytes are
 * a valid script and random ones get as deep as a fuzzer's first guesses.
 */
public final class Input {
  private static final long[] EDGES = {
    0,
    1,
    2,
    3,
    8,
    16,
    128,
    16_384,
    16_385,
    20_000,
    65_536,
    -1,
    -8,
    1 << 24,
    1 << 30,
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    1L << 32,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  private final byte[] bytes;
  private int position;

  public Input(byte[] bytes) {
    this.bytes = bytes;
  }

  public boolean hasMore() {
    return position < bytes.length;
  }

  /** From 0 to {@code bound - 1}, for a bound of at most 65,536. */
  public int below(int bound) {
    return (bound > 256 ? next() | next() << 8 : next()) % bound;
  }

  public boolean flag() {
    return below(2) == 1;
  }

  public <T> T oneOf(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** A small number, one at an edge, or any. */
  public long number() {
    return switch (below(4)) {
      case 0, 1 -> EDGES[below(EDGES.length)];
      case 2 -> next();
      default -> ByteBuffer.wrap(bytes(Long.BYTES)).order(LITTLE_ENDIAN).getLong();
    };
  }

  public byte[] bytes(int count) {
    byte[] taken = new byte[count];
    for (int i = 0; i < count; i++) {
      taken[i] = (byte) next();
    }
    return taken;
  }

  /** Up to 255 pieces: ASCII as it is, words of the parser's own, and any other characters. */
  public String text(List<String> words) {
    StringBuilder text = new StringBuilder();
    for (int pieces = 1 + below(1 << below(9)); pieces > 0 && hasMore(); pieces--) {
      int code = next();
      if (code < 0x80) {
        text.append((char) code);
      } else if (code == 0xff) {
        text.append((char) below(1 << 16));
      } else {
        text.append(words.get(code % words.size()));
      }
    }
    return text.toString();
  }

  /** A copy with one change: a bit, a byte, a field of four or eight bytes, or the length. */
  public byte[] damage(byte[] original, ByteOrder order) {
    byte[] copy = original.clone();
    // Headers come first, so most changes go there.
    int at = below(Math.max(1, Math.min(copy.length, 16 << below(12))));
    ByteBuffer fields = ByteBuffer.wrap(copy).order(order);
    switch (copy.length < Long.BYTES ? 0 : below(6)) {
      case 0 -> copy = Arrays.copyOf(copy, Math.max(0, copy.length + 4 * (below(16) - 8)));
      case 1 -> copy = Arrays.copyOf(copy, at);
      case 2 -> copy[at] ^= (byte) (1 << below(Byte.SIZE));
      case 3 -> copy[at] = (byte) next();
      case 4 -> fields.putInt(Math.min(at, copy.length - 4) & -4, (int) number());
      default -> fields.putLong(Math.min(at, copy.length - 8) & -4, number());
    }
    return copy;
  }

  private int next() {
    return hasMore() ? Byte.toUnsignedInt(bytes[position++]) : 0;
  }
}
