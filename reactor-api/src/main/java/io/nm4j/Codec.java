package io.nm4j;

import java.lang.foreign.ValueLayout;

/**
 * An encoder with its decoder. Those given here are safe for any thread, and write little-endian
 * numbers with no header. They refuse a message whose length does not suit, with {@link
 * IllegalArgumentException}.
 *
 * @param <T> the value
 */
@SuppressWarnings(
    "ClassInitializationDeadlock") // With no default method, a subclass does not wait.
public interface Codec<T> extends Encoder<T>, Decoder<T> {
  /** Text in UTF-8. */
  Codec<String> STRING = new StringCodec();

  /** One {@code long}. */
  Codec<Long> LONG = new LongCodec();

  /** Any bytes. */
  Codec<byte[]> BYTES = new ArrayCodec<>(ValueLayout.JAVA_BYTE, byte[]::new);

  /** Two bytes for each element. */
  Codec<short[]> SHORTS = new ArrayCodec<>(ValueLayout.JAVA_SHORT, short[]::new);

  /** Two bytes for each element. */
  Codec<char[]> CHARS = new ArrayCodec<>(ValueLayout.JAVA_CHAR, char[]::new);

  /** Four bytes for each element. */
  Codec<int[]> INTS = new ArrayCodec<>(ValueLayout.JAVA_INT, int[]::new);

  /** Eight bytes for each element. */
  Codec<long[]> LONGS = new ArrayCodec<>(ValueLayout.JAVA_LONG, long[]::new);

  /** Four bytes for each element. */
  Codec<float[]> FLOATS = new ArrayCodec<>(ValueLayout.JAVA_FLOAT, float[]::new);

  /** Eight bytes for each element. */
  Codec<double[]> DOUBLES = new ArrayCodec<>(ValueLayout.JAVA_DOUBLE, double[]::new);
}
