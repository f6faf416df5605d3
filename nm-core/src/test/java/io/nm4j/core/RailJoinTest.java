package io.nm4j.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.TestNetwork.End;
import io.nm4j.core.TestNetwork.Host;
import io.nm4j.core.TestNetwork.Taker;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a new link joins a gate, and what the packets of a rail hold. */
class RailJoinTest {
  private static final byte[] ONE = {1};
  private static final byte[] TWO = {2};
  private static final Duration MOMENT = Duration.ofMillis(100);
  private static final HexFormat HEX = HexFormat.of();

  private final TestNetwork network = new TestNetwork(1);
  private Host a;
  private Host b;
  private Taker taker;

  @BeforeEach
  void connect() {
    network.wiresHavePaths = true;
    a = network.open();
    b = network.open();
    send(ONE);
    network.pass(MOMENT);
    taker = TestNetwork.receive(b.gate(a), 1, Long.MAX_VALUE);
    network.pass(MOMENT);
  }

  @Test
  void aPacketThatWasLostWithItsLinkIsSentAgainOnce() {
    b.paused = true;
    send(TWO);
    network.settle();
    openEnd(a).reset();
    b.paused = false;
    network.pass(Duration.ofSeconds(11));

    assertThat(taker.messages).containsExactly(ONE, TWO);
    assertThat(taker.end).isNull();
    assertThat(a.counter("rails.lost")).isEqualTo(1);
    assertThat(a.counter("rails.resent")).isEqualTo(1);
  }

  @Test
  void aRecordedJoinIsWorthNothing() {
    List<byte[]> recording = rejoin();
    long added = b.counter("rails.added");

    End replay = b.stray();
    recording.forEach(replay::forge);
    network.pass(MOMENT);

    assertThat(replay.peer.closed).isTrue();
    assertThat(HEX.formatHex(replay.peer.sent.getLast())).isEqualTo("5645524405000000");
    assertThat(b.counter("rails.added")).isEqualTo(added);
    assertThat(taker.messages).containsExactly(ONE, TWO);
    assertThat(taker.end).isNull();
  }

  @ParameterizedTest
  @CsvSource({"4", "6", "8", "39"})
  void aJoinWithAChangedFieldAddsNoRail(int offset) {
    for (Host host : network.hosts) {
      host.tamper =
          packet -> {
            packet[Math.min(offset, packet.length - 1)] ^= (byte) (isJoin(packet) ? 1 : 0);
            return packet;
          };
    }
    openEnd(a).reset();
    network.pass(Duration.ofSeconds(10));

    assertThat(a.counter("rails.added") + b.counter("rails.added")).isZero();
    assertThat(taker.end).isNotNull();
  }

  @Test
  void aPacketStartsWithItsNumberAndWhatItsSenderHasReceived() {
    network.pass(Duration.ofSeconds(2));
    End end = openEnd(a);
    int numbered = (int) railPackets(end).stream().filter(packet -> packet[8] == 1).count();
    List<byte[]> received = railPackets(end.peer);
    send(TWO);
    network.settle();

    ByteBuffer expected = ByteBuffer.allocate(16).order(ByteOrder.LITTLE_ENDIAN);
    expected.putInt(numbered).putInt((int) received.stream().filter(it -> it[8] == 1).count());
    expected.putInt(1);
    expected.putInt(received.stream().filter(it -> it[8] != 6).mapToInt(it -> it.length).sum());
    assertThat(HEX.formatHex(end.sent.getLast()))
        .isEqualTo(
            HEX.formatHex(expected.array())
                + "0100000001000000"
                + "0100000000000000"
                + "0200000000000000");
  }

  @ParameterizedTest
  @CsvSource({
    "0000000000000000, no rail's",
    "00000000ffff00000600000000000000, packets that were not sent",
    "ffff0f00000000000100000000000000, beyond the window"
  })
  void aMalformedPacketEndsTheGateWithTheReason(String packet, String reason) {
    End end = openEnd(a);
    byte[] forged = HEX.parseHex(packet);
    if (forged.length == 16) {
      // The true count of bytes, so that only the field under test is wrong.
      System.arraycopy(end.sent.getLast(), 12, forged, 12, 4);
    }
    end.forge(forged);
    network.pass(MOMENT);

    assertThat(taker.end.message()).contains(reason);
  }

  /** Resets the link, and returns what {@code a} sent on the one that replaced it. */
  private List<byte[]> rejoin() {
    openEnd(a).reset();
    send(TWO);
    network.pass(Duration.ofSeconds(2));
    List<byte[]> sent = openEnd(a).sent;
    assertThat(sent.get(1)).matches(RailJoinTest::isJoin);
    return sent;
  }

  private void send(byte[] message) {
    var _ = TestNetwork.send(a.gate(b), 0, 1, message);
  }

  private static End openEnd(Host host) {
    return host.ends.stream().filter(end -> !end.closed).findFirst().orElseThrow();
  }

  private static boolean isJoin(byte[] packet) {
    return HEX.formatHex(packet, 0, 4).equals("4a4f494e");
  }

  /** What an end sent after HELLO, PROOF and any VERDICT. */
  private static List<byte[]> railPackets(End end) {
    return end.sent.stream().skip(2).filter(packet -> packet.length > 8).toList();
  }
}
