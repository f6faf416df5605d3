package io.nm4j.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.ffi.Mapping;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EarlyWrapTest {
  private static final long NEAR = 100;
  private static final long FAR = 2_000;
  private static final long SLOW_STREAM = 10_000_000;

  private final MemorySegment memory =
      Arena.ofAuto().allocate(Ring.RECORDS + Ring.LARGE_CAPACITY, Ring.LINE);
  private final Mapping ring = new Mapping(memory.address(), memory.byteSize());
  private final BufferClaim claim = new BufferClaim();

  /** What passes between two looks at the clock. */
  private long tick = NEAR;

  private long now;
  private final RingWriter writer = new RingWriter(ring, () -> now += tick);
  private final RingReader reader = new RingReader(ring);
  private long written;
  private long read;
  private long furthest;

  @ParameterizedTest
  @ValueSource(longs = {NEAR, SLOW_STREAM})
  void aStreamThatGainsNothingFromTheWholeRingWrapsEarly(long pace) {
    tick = pace;
    stream(3 * Ring.LARGE_CAPACITY);
    assertThat(furthest).isLessThan(Ring.EARLY_WRAP_BYTES + 2L * Link.PACKET_BYTES);
  }

  @Test
  void aFastStreamBetweenFarCoresGoesRoundTheWholeRing() {
    tick = FAR;
    stream(3 * Ring.LARGE_CAPACITY);
    assertThat(furthest).isGreaterThan(Ring.LARGE_CAPACITY - 2L * Link.PACKET_BYTES);
  }

  @Test
  void aReaderThatDidNotAskForItGetsTheWholeRing() {
    memory.set(JAVA_LONG, Ring.EARLY_WRAP_ALLOWED, 0);
    stream(2 * Ring.EARLY_WRAP_BYTES);
    long queued = 0;
    while (write(Link.PACKET_BYTES)) {
      queued += Link.PACKET_BYTES;
    }
    assertThat(queued).isGreaterThan(Ring.LARGE_CAPACITY - Ring.EARLY_WRAP_BYTES);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void orderAndQueueDepthHoldAsTheWrapPointChanges(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    long queued = 0;
    for (int phase = 0; phase < 2000; phase++) {
      tick = random.nextInt(4) == 0 ? FAR : NEAR;
      boolean writing = random.nextBoolean();
      for (int step = random.nextInt(100); step > 0; step--) {
        int length = 8 * random.nextInt(1, Link.PACKET_BYTES / 8 + 1);
        if (!writing) {
          queued -= read();
        } else if (write(length)) {
          queued += length;
        } else {
          assertThat(read).as("packets that a blocked writer waits for").isLessThan(written);
        }
        assertThat(queued).isLessThanOrEqualTo(Ring.MAX_QUEUED_BYTES);
      }
    }
    assertThat(writer.isCorrupt()).isFalse();
  }

  private void stream(long bytes) {
    for (long moved = 0; moved < bytes; moved += Link.PACKET_BYTES) {
      assertThat(write(Link.PACKET_BYTES)).isTrue();
      assertThat(read()).isEqualTo(Link.PACKET_BYTES);
    }
  }

  private boolean write(int length) {
    if (!writer.claim(length, claim)) {
      return false;
    }
    claim.memory().set(JAVA_LONG, claim.offset(), ++written);
    furthest = Math.max(furthest, claim.offset() - memory.address());
    writer.publish(length);
    writer.clearAhead();
    return true;
  }

  private int read() {
    int length = reader.next();
    assertThat(length > 0).isEqualTo(read < written);
    if (length > 0) {
      assertThat(Ring.load(reader.packet())).isEqualTo(++read);
      reader.consume(length);
    }
    return length;
  }
}
