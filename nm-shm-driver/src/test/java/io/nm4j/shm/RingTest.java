package io.nm4j.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest {
  private final MemorySegment memory =
      Arena.ofAuto().allocate(Ring.RECORDS + Ring.MIN_CAPACITY, Ring.LINE);
  private final Mapping ring = new Mapping(memory.address(), memory.byteSize());
  private final RingWriter writer = new RingWriter(ring, () -> 0);
  private final RingReader reader = new RingReader(ring, false);
  private final BufferClaim claim = new BufferClaim();

  @Test
  void aRecordIsItsLengthAndThenItsPacket() {
    assertThat(writer.claim(8, claim)).isTrue();
    claim.memory().set(JAVA_LONG, claim.offset(), 0x1122334455667788L);
    writer.publish(8);
    assertThat(HexFormat.of().formatHex(memory.asSlice(512, 16).toArray(JAVA_BYTE)))
        .isEqualTo("08000000000000008877665544332211");
  }

  /** Each claim is filled to its end with words that would be good headers, and often cut short. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void neitherOldPayloadNorAnUnusedClaimIsReadAsAHeader(long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Queue<Integer> inFlight = new ArrayDeque<>();
    for (int step = 0; step < 10_000; step++) {
      int minimum = 8 * random.nextInt(1, random.nextBoolean() ? 30 : Link.PACKET_BYTES / 8 + 1);
      if (random.nextBoolean()) {
        int length = reader.next();
        assertThat(length).isEqualTo(inFlight.isEmpty() ? RingReader.NONE : inFlight.remove());
        if (length > 0) {
          assertThat(Ring.load(reader.packet() + length - 8)).isEqualTo(length);
          reader.consume(length);
        }
      } else if (writer.claim(minimum, claim)) {
        assertThat(claim.capacity()).isBetween(minimum, Ring.MAX_PACKET);
        int length = random.nextInt(8) == 0 ? claim.capacity() : minimum;
        MemorySegment loan = memory.asSlice(claim.offset() - memory.address(), claim.capacity());
        for (int i = 0; i < claim.capacity(); i += 8) {
          loan.set(JAVA_LONG, i, length);
        }
        if (random.nextInt(8) > 0) {
          writer.publish(length);
          inFlight.add(length);
        }
        writer.clearAhead();
      } else {
        assertThat(inFlight).as("packets that the blocked writer waits for").isNotEmpty();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, -8, 12, Ring.MAX_PACKET + 8, 1L << 32, Long.MIN_VALUE})
  void aHeaderThatNoWriterMakesIsCorrupt(long header) {
    memory.set(JAVA_LONG, Ring.RECORDS, header);
    assertThat(reader.next()).isEqualTo(RingReader.CORRUPT);
  }

  @Test
  void positionsPassTheRangeOfAnInt() {
    int length = Link.PACKET_BYTES;
    for (long moved = 0; moved < 5L << 30; moved += length) {
      assertThat(writer.claim(length, claim)).isTrue();
      writer.publish(length);
      assertThat(reader.next()).isEqualTo(length);
      assertThat(reader.packet()).isEqualTo(claim.offset());
      reader.consume(length);
    }
  }

  @Test
  void aPacketCannotReachPastTheEnd() {
    memory.set(JAVA_LONG, Ring.RECORDS, Ring.MAX_PACKET);
    reader.consume(reader.next());
    Native.MEMORY.set(JAVA_LONG, reader.packet() - Ring.HEADER, Ring.MAX_PACKET);
    assertThat(reader.next()).isEqualTo(RingReader.CORRUPT);
  }

  @ParameterizedTest
  @ValueSource(longs = {-64, 8, 128, Long.MAX_VALUE - 63, Long.MIN_VALUE})
  void aPositionThatTheReaderCannotHaveIsCorrupt(long consumed) {
    writer.publish(8);
    memory.set(JAVA_LONG, Ring.CONSUMED, consumed);
    assertThat(writer.claim(8, claim)).isFalse();
    assertThat(writer.isCorrupt()).isTrue();
  }
}
