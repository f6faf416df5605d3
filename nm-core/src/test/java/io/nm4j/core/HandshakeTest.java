package io.nm4j.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.TestNetwork.End;
import io.nm4j.core.TestNetwork.Host;
import io.nm4j.core.TestNetwork.Taker;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.wire.Contact;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HandshakeTest {
  private static final byte[] HI = {'h', 'i'};
  private static final Duration MOMENT = Duration.ofSeconds(1);

  private final TestNetwork bench = new TestNetwork(1);
  private final Host a = bench.open();
  private final Host b = bench.open();

  @Test
  void nodesThatDialEachOtherAtOnceKeepOneLinkAndOneGate() {
    for (long seed = 0; seed < 200; seed++) {
      TestNetwork fresh = new TestNetwork(seed);
      Host x = fresh.open();
      Host y = fresh.open();
      var _ = TestNetwork.send(x.gate(y), 0, 1, HI);
      var _ = TestNetwork.send(y.gate(x), 0, 1, HI);
      List<Taker> takers =
          List.of(TestNetwork.receive(x.gate(y), 1, 9), TestNetwork.receive(y.gate(x), 1, 9));

      fresh.pass(Duration.ofMillis(100));

      assertThat(takers)
          .as("seed %d", seed)
          .allSatisfy(taker -> assertThat(taker.messages).containsExactly(HI));
      assertThat(x.ends).filteredOn(end -> !end.closed).hasSize(1);
      assertThat(x.counter("gates") + y.counter("gates")).isEqualTo(2);
    }
  }

  @Test
  void aWrongTokenGetsNoGate() {
    var sent = TestNetwork.send(a.gate(withWrongToken(b)), 0, 1, HI);

    bench.pass(MOMENT);

    assertThat(sent.getNow(null).message()).contains("the token in the URL is not that node's");
    assertThat(b.counter("gates")).isZero();
  }

  @Test
  void anAcceptedGateIsAdoptedOnlyForTheTokenThatItsPeerProved() {
    var _ = TestNetwork.send(a.gate(b), 0, 1, HI);
    bench.settle();

    Endpoint other = b.gate(withWrongToken(a));
    Taker onOther = TestNetwork.receive(other, 1, 1);
    Taker onReal = TestNetwork.receive(b.gate(a), 1, 1);
    bench.pass(MOMENT);

    assertThat(onOther.messages).isEmpty();
    assertThat(onOther.end.message()).contains("token");
    assertThat(onReal.messages).containsExactly(HI);
  }

  @Test
  void aRecordedHandshakeIsWorthNothingAndHoldsNoToken() {
    Endpoint gate = a.gate(b);
    var _ = TestNetwork.send(gate, 0, 1, HI);
    Taker taker = b.receiveAnything();
    bench.settle();
    var _ = gate.close();
    bench.settle();
    List<byte[]> recording = a.ends.getFirst().sent;

    End replay = b.stray();
    recording.forEach(replay::forge);
    bench.pass(MOMENT);

    assertThat(replay.peer.closed).isTrue();
    assertThat(taker.messages).hasSize(1);
    HexFormat hex = HexFormat.of();
    assertThat(
            Stream.concat(recording.stream(), b.ends.getFirst().sent.stream()).map(hex::formatHex))
        .noneMatch(packet -> packet.contains(hex.formatHex(a.engine.contact().token())))
        .noneMatch(packet -> packet.contains(hex.formatHex(b.engine.contact().token())));
  }

  @Test
  void anotherWireVersionIsRefusedByNumber() {
    b.tamper =
        packet -> {
          packet[4] = 2;
          return packet;
        };

    var sent = TestNetwork.send(a.gate(b), 0, 1, HI);
    bench.pass(MOMENT);

    assertThat(sent.getNow(null).message()).contains("wire version 2", "version 1");
  }

  @Test
  void silentLinksAreCappedInNumberAndTimeAndKeepNobodyOut() {
    List<End> strays = Stream.generate(b::stray).limit(1100).toList();
    var sent = TestNetwork.send(a.gate(b), 0, 1, HI);
    bench.settle();

    assertThat(sent).isCompletedWithValue(null);
    assertThat(strays).filteredOn(stray -> !stray.peer.closed).hasSizeLessThanOrEqualTo(1024);
    bench.pass(Duration.ofSeconds(11));
    assertThat(strays).allMatch(stray -> stray.peer.closed);
  }

  @Test
  void aPeerThatNeverAnswersFailsTheGateAtTheTimeout() {
    b.paused = true;
    var sent = TestNetwork.send(a.gate(b), 0, 1, HI);

    bench.pass(Duration.ofSeconds(9));
    assertThat(sent).isNotDone();
    bench.pass(Duration.ofSeconds(2));
    assertThat(sent.getNow(null).message()).contains("within 10 s", "wire to 1");
  }

  @Test
  void aGatePastTheLimitIsRefusedByName() {
    Host small = bench.open("gate.limit", "1");
    var _ = TestNetwork.send(a.gate(small), 0, 1, HI);
    bench.settle();

    var refused = TestNetwork.send(b.gate(small), 0, 1, HI);
    bench.pass(MOMENT);

    assertThat(refused.getNow(null).message()).contains("gate.limit");
    assertThatThrownBy(() -> small.gate(b)).hasMessageContaining("gate.limit");
  }

  private static Contact withWrongToken(Host host) {
    return new Contact(host.engine.id(), new byte[16], Map.of("wire", host.address()));
  }
}
