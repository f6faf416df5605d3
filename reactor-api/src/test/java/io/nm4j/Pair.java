package io.nm4j;

import static org.awaitility.Awaitility.await;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** Two nodes in this process, with a gate each way. */
final class Pair implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  static final Encoder<Long> LONGS =
      new Encoder<>() {
        @Override
        public int size(Long value) {
          return Long.BYTES;
        }

        @Override
        public void encode(Long value, WritableView message) {
          message.putLong(0, value);
        }
      };

  final Node a;
  final Node b;
  final Gate toB;
  final Gate toA;

  /** Takes the names and values of settings, in turn. */
  Pair(String... settings) {
    NodeConfig config = NodeConfig.defaults();
    for (int i = 0; i < settings.length; i += 2) {
      config = config.with(settings[i], settings[i + 1]);
    }
    a = Node.open(config);
    b = Node.open(config);
    toB = a.gate(b.url());
    toA = b.gate(a.url());
  }

  /** A pair with one driver, which for ibverbs uses the software HCA. */
  static Pair over(String driver, String... settings) {
    return new Pair(
        Stream.concat(Stream.of("drivers", driver, "ib.device", "soft"), Stream.of(settings))
            .toArray(String[]::new));
  }

  static byte[] bytes(int length, long seed) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  static byte[] number(long value) {
    return ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array();
  }

  static long number(Message message) {
    return ByteBuffer.wrap(message.bytes()).order(ByteOrder.LITTLE_ENDIAN).getLong();
  }

  static void eventually(Callable<Boolean> condition) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(PATIENCE)
        .until(condition);
  }

  @Override
  public void close() {
    try {
      a.close();
    } finally {
      b.close();
    }
  }
}
