package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.number;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class OwnershipTest {
  @AutoClose final Pair pair = new Pair();

  @ParameterizedTest
  @ValueSource(ints = {0, 8, 100_000})
  void confinedMemoryIsRefusedAtAnySizeWithTheRemedy(int size) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment confined = arena.allocate(size);
      for (Mono<?> operation :
          List.of(
              pair.toB.send(1, confined),
              pair.toB.send(1, confined.asByteBuffer()),
              pair.toB.receiveInto(1, confined))) {
        assertThatIllegalArgumentException()
            .isThrownBy(operation::block)
            .withMessageContaining("Arena.ofShared()");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 100_000})
  void aClosedArenaFailsItsOperationAndLosesNothingElse(int size) {
    MemorySegment gone;
    try (Arena arena = Arena.ofShared()) {
      gone = arena.allocate(size);
    }
    var first = pair.toA.receiveOne(1).toFuture();
    assertThatIllegalStateException()
        .isThrownBy(() -> pair.toB.send(1, gone).block(PATIENCE))
        .withMessageContaining("closed");
    pair.toB.send(1, bytes(size, 1)).block(PATIENCE);
    assertThat(first.join().bytes()).isEqualTo(bytes(size, 1));

    pair.toB.send(1, bytes(size, 2)).subscribe();
    assertThatIllegalStateException()
        .isThrownBy(() -> pair.toA.receiveInto(1, gone).block(PATIENCE))
        .withMessageContaining("closed");
    assertThat(pair.toA.receiveOne(1).block(PATIENCE).bytes()).isEqualTo(bytes(size, 2));
  }

  @Test
  void aBufferKeepsItsPosition() {
    ByteBuffer buffer =
        ByteBuffer.wrap(new byte[] {1, 2, 3, 4}).position(1).limit(3).asReadOnlyBuffer();

    pair.toB.send(1, buffer).block(PATIENCE);

    assertThat(pair.toA.receiveOne(1).block(PATIENCE).bytes()).containsExactly(2, 3);
    assertThat(buffer.position()).isEqualTo(1);
  }

  @Test
  void viewsThrowOnceTheirCallHasReturned() {
    AtomicReference<WritableView> written = new AtomicReference<>();
    pair.toB.send(1, Mono.just(8), encoder((_, view) -> written.set(view))).block(PATIENCE);
    MessageView read = pair.toA.receive(1, view -> view).blockFirst(PATIENCE);

    assertThatIllegalStateException().isThrownBy(() -> written.get().putLong(0, 1));
    assertThatIllegalStateException().isThrownBy(() -> read.getLong(0));
    assertThatIllegalStateException().isThrownBy(read::length);
  }

  @Test
  void aViewCannotReadPastItsMessage() {
    pair.toB.send(1, Flux.just(new byte[7], number(1))).block(PATIENCE);

    assertThatThrownBy(() -> pair.toA.receive(1, view -> view.getLong(0)).blockFirst(PATIENCE))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(pair.toA.receive(1, Codec.LONG).blockFirst(PATIENCE)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {21, 30_001})
  void bytesThatAnEncoderLeavesAloneArriveAsZeros(int size) {
    Gate self = pair.a.gate(pair.a.url());
    byte[] expected = new byte[size];
    expected[10] = 5;
    for (int round = 0; round < 6; round++) {
      self.send(1, bytes(16_000, round)).then(self.receiveOne(1)).block(PATIENCE);
    }

    self.send(1, Mono.just(size), encoder((_, view) -> view.putByte(10, (byte) 5))).subscribe();

    assertThat(self.receiveOne(1).block(PATIENCE).bytes()).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 30_000})
  void aThrowingEncoderFailsItsSendAndNoPartOfThatMessageArrives(int size) {
    var got = pair.toA.receive(1, MessageView::length).take(2).collectList().toFuture();
    Encoder<Integer> failing =
        encoder((length, view) -> view.putByte(length == 1 ? 0 : length, (byte) 1));

    assertThatThrownBy(() -> pair.toB.send(1, Flux.just(1, size, 1), failing).block(PATIENCE))
        .isInstanceOf(IndexOutOfBoundsException.class);
    pair.toB.send(1, new byte[3]).block(PATIENCE);

    assertThat(got.join()).containsExactly(1, 3);
  }

  @Test
  void theReadyMadeCodecsRoundTrip() {
    assertRoundTrip(Codec.STRING, "");
    assertRoundTrip(Codec.STRING, "aé€😀".repeat(5000));
    assertRoundTrip(Codec.LONG, Long.MIN_VALUE);
    assertRoundTrip(Codec.BYTES, bytes(9, 1));
    assertRoundTrip(Codec.SHORTS, new short[] {-1, 2});
    assertRoundTrip(Codec.CHARS, new char[] {'€'});
    assertRoundTrip(Codec.INTS, new int[0]);
    assertRoundTrip(Codec.LONGS, new long[] {1, -2, 3});
    assertRoundTrip(Codec.FLOATS, new float[] {1.5f});
    assertRoundTrip(Codec.DOUBLES, new java.util.Random(1).doubles(5000).toArray());
  }

  @Test
  void theCodecsHaveTheseBytesAndRefuseOtherLengths() {
    pair.toB.send(1, Mono.just(new int[] {0x01020304}), Codec.INTS).block(PATIENCE);
    pair.toB.send(1, Mono.just("é\ud800"), Codec.STRING).block(PATIENCE);
    pair.toB.send(1, new byte[5]).block(PATIENCE);

    MemorySegment target = MemorySegment.ofArray(new byte[4]);
    assertThat(pair.toA.receiveInto(1, target).block(PATIENCE)).isEqualTo(4);
    assertThat(target.toArray(JAVA_BYTE)).containsExactly(4, 3, 2, 1);
    assertThat(pair.toA.receiveOne(1).block(PATIENCE).bytes()).containsExactly(0xc3, 0xa9, '?');
    assertThatIllegalArgumentException()
        .isThrownBy(() -> pair.toA.receive(1, Codec.INTS).blockFirst(PATIENCE));
  }

  private <T> void assertRoundTrip(Codec<T> codec, T value) {
    pair.toB.send(1, Mono.just(value), codec).subscribe();
    assertThat(pair.toA.receive(1, codec).blockFirst(PATIENCE)).isEqualTo(value);
  }

  /** Each value is the size of its message. */
  private static Encoder<Integer> encoder(BiConsumer<Integer, WritableView> fill) {
    return new Encoder<>() {
      @Override
      public int size(Integer value) {
        return value;
      }

      @Override
      public void encode(Integer value, WritableView message) {
        fill.accept(value, message);
      }
    };
  }
}
