package io.nm4j.integration.soak;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nm4j.integration.contract.Payloads;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * What one lane sends, which both of its ends work out from a seed. Messages are numbered, and each
 * batch of them is sent in one manner. Immutable.
 *
 * <pre>
 * | number | the last number whose send had completed | bytes that follow from the number |
 * </pre>
 *
 * A message of under 16 bytes has no second word. The last has 16, and a negative number.
 */
record Plan(long seed) {
  static final int BATCH = 32;
  static final int LARGEST = (1 << 20) + 80;

  private static final int HEAD = 2 * Long.BYTES;

  /** Inline sizes, MTUs, the eager limit, and the sizes of packets, turns, writes and requests. */
  private static final int[] THRESHOLDS = {
    64, 256, 1024, 4096, 16 << 10, 16 << 10, 32 << 10, 64 << 10, 128 << 10, 256 << 10, 1 << 20
  };

  enum Manner {
    PUBLISHER,
    ENCODER,
    PIPELINED,
    BLOCKING,
    CANCELLED_SENDS,
    CANCELLED_PUBLISHER
  }

  Manner manner(long number) {
    return Manner.values()[random(~(number / BATCH)).nextInt(Manner.values().length)];
  }

  /** Whether the sender may cancel this message, and so it may never come. */
  boolean isOptional(long number) {
    Manner manner = manner(number);
    return manner == Manner.CANCELLED_SENDS || manner == Manner.CANCELLED_PUBLISHER;
  }

  int size(long number) {
    SplittableRandom random = random(number);
    // Half of the batches are all small, so that they share packets.
    boolean mixed = random(Long.MIN_VALUE + number / BATCH).nextBoolean();
    int size = random.nextInt(1 << random.nextInt(10));
    if (mixed && random.nextBoolean()) {
      int reach = random.nextInt(4) == 0 ? THRESHOLDS.length : THRESHOLDS.length - 4;
      int spread = random.nextBoolean() ? 2 : 64;
      size = THRESHOLDS[random.nextInt(reach)] + random.nextInt(-spread, spread + 1);
    }
    return isOptional(number) ? Math.max(size, HEAD) : size;
  }

  byte[] message(long number, long completed) {
    byte[] bytes = Payloads.of(number, size(number));
    return bytes.length < HEAD ? bytes : words(bytes).putLong(Long.BYTES, completed).array();
  }

  /** Says that {@code count} messages were begun. */
  static byte[] last(long count, long completed) {
    return words(new byte[HEAD]).putLong(~count).putLong(completed).array();
  }

  private SplittableRandom random(long key) {
    return new SplittableRandom(new SplittableRandom(seed).nextLong() + key);
  }

  private static ByteBuffer words(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
  }

  /** Holds what arrives to a plan. One thread at a time. */
  static final class Checker {
    private final Plan plan;
    private volatile long next;
    private volatile boolean done;

    Checker(Plan plan) {
      this.plan = plan;
    }

    long next() {
      return next;
    }

    boolean isDone() {
      return done;
    }

    /** Throws unless these bytes may come now. Returns whether they were the last. */
    boolean accept(byte[] bytes) {
      boolean numbered = bytes.length >= HEAD;
      long first = numbered ? words(bytes).getLong(0) : 0;
      long completed = numbered ? words(bytes).getLong(Long.BYTES) : -1;
      long due = next;
      long number = first < 0 ? ~first : first;
      while (plan.isOptional(due) && (!numbered || due < number)) {
        due++;
      }
      number = numbered ? number : due;
      if (done || number < due) {
        throw new AssertionError(
            "message %d came again or late, where %d was due".formatted(number, due));
      } else if (number > due || completed >= next) {
        throw new AssertionError(
            "message %d is lost: %d came instead"
                .formatted(number > due ? due : completed, number));
      }
      byte[] sent = first < 0 ? last(number, completed) : plan.message(number, completed);
      if (!Arrays.equals(bytes, sent)) {
        throw new AssertionError(
            "message %d is lost or damaged: %d bytes came for its %d, and differ at byte %d"
                .formatted(number, bytes.length, sent.length, Arrays.mismatch(bytes, sent)));
      }
      next = number + 1;
      done = first < 0;
      return done;
    }
  }
}
