package io.nm4j.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.TestNetwork.End;
import io.nm4j.core.TestNetwork.Host;
import io.nm4j.core.TestNetwork.Taker;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.wire.Frame;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FramesTest {
  private static final HexFormat HEX = HexFormat.of();

  private TestNetwork bench;
  private Host a;
  private Host b;
  private Endpoint toB;
  private Endpoint toA;
  private End wire;

  FramesTest() {
    connect(1);
  }

  private void connect(long seed) {
    bench = new TestNetwork(seed);
    a = bench.open();
    b = bench.open("tag.window", "32k", "gate.budget", "64k");
    toB = a.gate(b);
    toB.connect();
    bench.settle();
    toA = b.gate(a);
    wire = a.ends.getFirst();
  }

  @Test
  void queuedMessagesShareAPacketWithTheseBytes() {
    var _ = TestNetwork.send(toB, 0, 0x0102, new byte[] {1, 2, 3});
    var _ = TestNetwork.send(toB, 0, 0x0102, new byte[] {4});
    var _ = TestNetwork.send(toB, 5, -1, new byte[0]);
    bench.settle();

    assertThat(HEX.formatHex(wire.sent.getLast()))
        .isEqualTo(
            ("0100000003000000 0201000000000000 0102030000000000"
                    + " 0200000001000000 0400000000000000"
                    + " 0105000000000000 ffffffffffffffff")
                .replace(" ", ""));
  }

  @Test
  void noPatternCrossesATagSpace() {
    Taker taker = b.receiveAnything();
    var _ = TestNetwork.send(toB, 5, 1, new byte[] {5});
    var _ = TestNetwork.send(toB, 0, 1, new byte[] {0});
    bench.settle();

    assertThat(taker.messages).containsExactly(new byte[] {0});
  }

  @ParameterizedTest
  @CsvSource({
    "ff00000000000000, unknown type 255",
    "010000, not whole words",
    "0100000000000000, cuts short",
    "0200000000000000, no tag",
    "01000000ffffff7f 0100000000000000, payload of 2147483647 bytes",
    "01000000ffffffff 0100000000000000, payload of -1 bytes",
    "0300000001000000 0100000000000000 ffffffffffffffff, bad length",
    "0c00000001000000 0100000000000000, never spent",
    "1000000000000000 0900000000000000, receipt for 9",
    "1e01000000000000, answers no request",
  })
  void aMalformedFrameEndsItsGateAndNoOther(String words, String complaint) {
    Host c = bench.open();
    Taker onGate = TestNetwork.receive(toA, 9, 1);
    Taker onNode = b.receiveAnything();

    wire.forge(HEX.parseHex(words.replace(" ", "")));
    var _ = TestNetwork.send(c.gate(b), 0, 1, new byte[] {1});
    bench.settle();

    assertThat(onGate.end.kind()).isEqualTo(Failure.Kind.LOST);
    assertThat(onGate.end.message()).contains("broke the protocol", complaint);
    assertThat(onNode.messages).hasSize(1);
  }

  @Test
  void aPeerThatIgnoresItsCreditIsCutOff() {
    for (int tag = 0; tag < 600; tag++) {
      wire.forge(words(Frame.header(Frame.MESSAGE, 0, 0), tag));
    }
    bench.settle();

    assertThat(toA.ended().getNow(null).message()).contains("more than its credit");
    assertThat(b.counter("messages.waiting")).isEqualTo(64 * 1024 / Frame.CHARGE);
  }

  @Test
  void anOfferOfAbsurdLengthAllocatesNothing() {
    Taker taker = b.receiveAnything();

    wire.forge(words(Frame.header(Frame.OFFER, 0, 77), 1, Long.MAX_VALUE));
    bench.settle();

    assertThat(taker.messages).isEmpty();
    assertThat(b.ends.getFirst().sent.getLast())
        .isEqualTo(words(Frame.header(Frame.REJECT, 0, 77), 1L << 30));
  }

  @Test
  void randomFramesAtWorstEndTheGate() {
    long[] telling = {0, 1, 2, 8, 16, -1, 20_000, Long.MIN_VALUE, Long.MAX_VALUE};
    for (long seed = 0; seed < 1500; seed++) {
      connect(seed);
      SplittableRandom random = new SplittableRandom(seed);
      Taker taker = b.receiveAnything();
      var _ = TestNetwork.send(toA, 0, 1, new byte[20_000]);
      bench.settle();
      for (int frames = 0; frames < 6; frames++) {
        int type = random.nextInt(1, Frame.RESULT + 1);
        long[] frame = new long[Frame.headBytes(type) / 8 + (random.nextInt(4) == 0 ? 2 : 0)];
        for (int i = 0; i < frame.length; i++) {
          frame[i] = telling[random.nextInt(telling.length)];
        }
        frame[0] =
            Frame.header(type, random.nextInt(3) == 0 ? random.nextInt(16) : 0, (int) frame[0]);
        wire.forge(words(frame));
      }
      bench.settle();

      assertThat(taker.end).as("seed %d", seed).isNull();
      b.engine.close();
      bench.pass(Duration.ofMillis(2));
      a.engine.close();
      bench.pass(Duration.ofMillis(2));
      assertThat(taker.end.kind()).as("seed %d", seed).isEqualTo(Failure.Kind.CLOSED);
    }
  }

  @Test
  void eachWantedMessagePassesThousandsOfUnwantedTags() {
    for (int tag = 0; tag < 3000; tag++) {
      var _ = TestNetwork.send(toB, 0, tag, words(tag));
    }
    bench.pass(Duration.ofMillis(100));
    assertThat(b.counter("messages.waiting")).isLessThan(600);

    for (int tag = 2999; tag >= 0; tag--) {
      Taker taker = TestNetwork.receive(toA, tag, 1);
      bench.settle();
      assertThat(taker.messages).containsExactly(words(tag));
    }
  }

  @Test
  void closingFailsInTimeIfAPausedPeerCannotConfirmAndNotOtherwise() {
    Host c = bench.open();
    Endpoint quiet = c.gate(b);
    quiet.connect();
    bench.settle();
    b.paused = true;
    var _ = TestNetwork.send(toB, 0, 1, new byte[1]);
    bench.pass(Duration.ofMinutes(5));
    assertThat(toB.ended()).as("a pause is not a death").isNotDone();

    var closed = toB.close();
    var closedQuietly = quiet.close();
    bench.pass(Duration.ofSeconds(10));

    assertThat(closed.getNow(null).message()).contains("1 completed sends are unconfirmed");
    assertThat(closedQuietly).isCompletedWithValue(null);
  }

  @Test
  void aGoodbyeWaitsForRoomOnAFullLink() {
    Taker taker = TestNetwork.receive(toA, 1, 1);
    wire.fill();
    var closed = toB.close();
    bench.pass(Duration.ofSeconds(5));

    wire.empty();
    bench.settle();

    assertThat(taker.end.kind()).isEqualTo(Failure.Kind.CLOSED);
    assertThat(closed).isCompletedWithValue(null);
  }

  private static byte[] words(long... words) {
    ByteBuffer out = ByteBuffer.allocate(8 * words.length).order(ByteOrder.LITTLE_ENDIAN);
    out.asLongBuffer().put(words);
    byte[] bytes = new byte[out.capacity()];
    out.get(bytes);
    return bytes;
  }
}
