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
  private static final int CAPACITY = 8 << 20;

  private final MemorySegment memory = Arena.ofAuto().allocate(Ring.RECORDS + CAPACITY, Ring.LINE);
  private final Mapping ring = new Mapping(memory.address(), memory.byteSize());
  private final BufferClaim claim = new BufferClaim();

  /** What passes between two looks at the clock. */
  private long tick = 100;

  private long now;
  private final RingWriter writer = new RingWriter(ring, () -> now += tick);
  private final RingReader reader = new RingReader(ring, true);
  private long written;
  private long read;
  private long furthest;

  @Test
  void smallPacketsStayInTheShortestLap() {
    for (int i = 0; i < 3 * CAPACITY / Ring.LINE; i++) {
      assertThat(write(24)).isTrue();
      assertThat(read()).isEqualTo(24);
    }
    assertThat(furthest).isLessThan(LapSampler.SHORTEST_LAP);
  }

  @Test
  void aLongStreamTriesTheWholeRing() {
    stream(1 << 30);
    assertThat(furthest).isGreaterThan(CAPACITY - 2L * Ring.MAX_PACKET);
  }

  @Test
  void aReaderThatDidNotAskForItGetsTheWholeRing() {
    memory.set(JAVA_LONG, Ring.EARLY_WRAP_ALLOWED, 0);
    stream(4 << 20);
    long queued = 0;
    while (write(Link.PACKET_BYTES)) {
      queued += Link.PACKET_BYTES;
    }
    assertThat(queued).isGreaterThan(CAPACITY - (2 << 20));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void orderAndQueueDepthHoldAsTheWrapPointChanges(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    long queued = 0;
    for (int phase = 0; phase < 6000; phase++) {
      tick = random.nextInt(100, 2000);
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
    assertThat(furthest).isGreaterThan(2 << 20);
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
