package io.nm4j.tcp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.time.Timers;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuffersTest {
  private final SplittableRandom random = new SplittableRandom(1);
  private final BufferPool pool = new BufferPool(new Timers(() -> 0), 64 << 20);
  private final ReadBuffer input = new ReadBuffer(pool);
  private final WriteBuffer output = pool.acquire();
  private final BufferClaim claim = new BufferClaim();

  @Test
  void aPacketFollowsItsLength() throws Exception {
    ByteArrayOutputStream wire = new ByteArrayOutputStream();
    append(new byte[] {1, 2, 3, 4, 5, 6, 7, 8});
    assertThat(output.flush(Channels.newChannel(wire))).isEqualTo(16);
    assertThat(output.isFlushed()).isTrue();
    assertThat(HexFormat.of().formatHex(wire.toByteArray()))
        .isEqualTo("0800000000000000" + "0102030405060708");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void streamsThatAreCutAnywhereShareOneBufferAndStayWhole(int links) throws Exception {
    List<Stream> streams = List.of(new Stream(), new Stream(), new Stream()).subList(0, links);
    for (Stream stream : streams) {
      stream.writePackets();
    }
    while (streams.stream().anyMatch(stream -> !stream.packets.isEmpty())) {
      Stream stream = streams.get(random.nextInt(links));
      input.fill(stream.reader, stream);
      for (int length; (length = input.next()) > 0; ) {
        byte[] packet = input.memory().asSlice(input.take(length), length).toArray(JAVA_BYTE);
        assertThat(ByteBuffer.wrap(packet)).isEqualTo(ByteBuffer.wrap(stream.packets.remove()));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -8, 12, Framing.MAX_PACKET + 8, (1L << 32) + 8})
  void aLengthThatNoSenderMakesIsRefused(long length) throws Exception {
    byte[] header = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(length).array();
    input.fill(new ReadBuffer.Reader(), Channels.newChannel(new ByteArrayInputStream(header)));
    assertThatThrownBy(input::next).isInstanceOf(ProtocolException.class);
  }

  @Test
  void linksThatNeverDrainHoldAShareOfTheHeapsSizeAndThenOnePacketEach() {
    long bytes = 0;
    for (int link = 0; link < 500; link++) {
      bytes += pool.acquire().bytes().capacity();
    }
    assertThat(bytes).isLessThan((4 << 20) + 500L * Framing.MAX_RECORD);

    pool.release(output);
    assertThat(pool.acquire().bytes().capacity()).isEqualTo(pool.batchBytes);
  }

  @ParameterizedTest
  @ValueSource(longs = {32L << 20, 64L << 20, 256L << 20, 64L << 30})
  void eightBatchesFitTheShareOfAnyHeap(long maxHeap) {
    int batchBytes = new BufferPool(new Timers(() -> 0), maxHeap).batchBytes;
    assertThat(8L * batchBytes).isBetween(32L * Framing.MAX_RECORD, maxHeap / 16);
  }

  @Test
  void onlyAWholePacketOfTheSameLinkIsABacklog() throws Exception {
    ByteArrayInputStream wire =
        new ByteArrayInputStream(
            HexFormat.of()
                .parseHex("0800000000000000" + "0102030405060708" + "0800000000000000" + "01"));
    ReadBuffer.Reader reader = new ReadBuffer.Reader();
    input.fill(reader, Channels.newChannel(wire));
    assertThat(input.holdsPacketOf(reader)).isTrue();
    assertThat(input.holdsPacketOf(new ReadBuffer.Reader())).isFalse();

    input.take(input.next());
    assertThat(input.holdsPacketOf(reader)).isFalse();
  }

  private void append(byte[] packet) {
    output.claim(claim);
    MemorySegment.copy(packet, 0, claim.memory(), JAVA_BYTE, claim.offset(), packet.length);
    output.append(packet.length);
  }

  /** A socket that takes and gives a random part of what it is asked to. */
  private final class Stream implements ByteChannel {
    final ReadBuffer.Reader reader = new ReadBuffer.Reader();
    final Queue<byte[]> packets = new ArrayDeque<>();
    private final ByteBuffer wire = ByteBuffer.allocate(8 << 20);

    void writePackets() throws IOException {
      while (wire.remaining() > 1 << 20) {
        while (!output.isFull()) {
          int words = random.nextBoolean() ? random.nextInt(1, 9) : Framing.MAX_PACKET / 8;
          byte[] packet = new byte[8 * words];
          random.nextBytes(packet);
          packets.add(packet);
          append(packet);
        }
        while (!output.isFlushed()) {
          output.flush(this);
        }
        output.clear();
      }
      wire.flip();
    }

    @Override
    public int read(ByteBuffer into) {
      assertThat(into.hasRemaining()).as("room to read into").isTrue();
      return move(wire, into);
    }

    @Override
    public int write(ByteBuffer from) {
      return move(from, wire);
    }

    private int move(ByteBuffer from, ByteBuffer to) {
      int most = random.nextInt(1 << random.nextInt(2, 20));
      int count = Math.min(most, Math.min(from.remaining(), to.remaining()));
      to.put(from.slice(from.position(), count));
      from.position(from.position() + count);
      return count;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }
}
