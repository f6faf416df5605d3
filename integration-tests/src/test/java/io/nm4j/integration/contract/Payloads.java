package io.nm4j.integration.contract;

import io.nm4j.Message;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Messages whose every byte follows from their place in a stream. */
public final class Payloads {
  private static final long ODD = 0x9e3779b97f4a7c15L;

  private Payloads() {}

  /** Starts with {@code number} as a little-endian long, if it is long enough. */
  public static byte[] of(long number, int size) {
    ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    long word = number;
    for (; out.remaining() >= Long.BYTES; word = (word + 1) * ODD) {
      out.putLong(word);
    }
    for (; out.hasRemaining(); word >>>= Byte.SIZE) {
      out.put((byte) word);
    }
    return out.array();
  }

  public static Flux<byte[]> stream(int count, IntUnaryOperator sizes) {
    return Flux.range(0, count).map(i -> of(i, sizes.applyAsInt(i)));
  }

  /** Passes on the number of each message, and fails at the first that is not as it was sent. */
  public static Flux<Integer> checked(Flux<Message> messages, IntUnaryOperator sizes) {
    return messages.index(
        (index, message) -> {
          int i = index.intValue();
          int at = Arrays.mismatch(message.bytes(), of(i, sizes.applyAsInt(i)));
          if (at >= 0) {
            throw new AssertionError(
                "message %d has %d bytes of %d, and differs at byte %d"
                    .formatted(i, message.bytes().length, sizes.applyAsInt(i), at));
          }
          return i;
        });
  }

  /** Completes when the whole of a {@link #stream} has come, and fails if it ends early. */
  public static Mono<Void> expect(Flux<Message> messages, int count, IntUnaryOperator sizes) {
    return checked(messages.take(count), sizes).elementAt(count - 1).then();
  }
}
