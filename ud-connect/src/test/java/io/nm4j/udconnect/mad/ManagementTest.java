package io.nm4j.udconnect.mad;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.query.NodeInfo;
import io.nm4j.udconnect.query.Queries;
import io.nm4j.verbs.Gid;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class ManagementTest {
  private static final MadAttribute TOPIC = new MadAttribute(0x0f, 1);
  private static final NodeInfo INFO = new NodeInfo("mlx5_0", 0x1122, 1, 3, 2048, 4 << 20);

  private final LossyNetwork network = new LossyNetwork(1);
  private final Management caller = network.start(1);
  private final Management callee = network.start(2);
  private final Queries client = new Queries(caller, () -> INFO, Map::of);
  private final List<MadStatus> outcomes = new ArrayList<>();

  @Test
  void aDatagramStartsWithTheCommonMadHeader() {
    var sender = new ContextAddress(0x0102030405060708L, Gid.ofIpv4(0xc0000201), 0x11, 5, 4096);
    ByteBuffer data = ByteBuffer.wrap(new byte[] {(byte) 0xaa});
    Mad mad =
        new Mad(
            new MadAttribute(9, 0x10), 1, Mad.SET, MadStatus.STALE, 0x77, 3, sender, 0x99, data);

    byte[] bytes = mad.encode();

    assertThat(HexFormat.of().formatHex(bytes))
        .isEqualTo(
            "0109010201000000"
                + "0000000000000077"
                + "0010000000000003"
                + "0102030405060708"
                + "00000000000000000000ffffc0000201"
                + "0000001100051000"
                + "0000000000000099"
                + "aa"
                + "00".repeat(191));
    assertThat(Mad.decode(bytes).encode()).isEqualTo(bytes);
  }

  @Test
  void anUnansweredRequestBacksOffAndTimesOut() {
    network.delays = _ -> List.of();
    ask(callee.address());

    network.run(Duration.ofMillis(9_999));
    assertThat(outcomes).isEmpty();
    network.run(Duration.ofSeconds(1));

    assertThat(outcomes).containsExactly(MadStatus.TIMED_OUT);
    assertThat(network.log).hasSizeBetween(25, 50);
    assertThat(network.log.get(1).time()).isBetween(10_000_000L, 30_000_000L);
    assertThat(network.timers().earliest()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void repeatedResponsesEndATransactionOnce() {
    callee.register(TOPIC, _ -> ByteBuffer.allocate(0));
    network.delays = _ -> List.of(1, 2, 300);
    ask(callee.address());

    network.run(Duration.ofSeconds(1));

    assertThat(outcomes).containsExactly(MadStatus.OK);
  }

  @Test
  void closingCancelsWhatIsPending() {
    ask(callee.address());

    caller.close();
    network.run(Duration.ofSeconds(20));

    assertThat(outcomes).containsExactly(MadStatus.CANCELLED);
  }

  @Test
  void aRestartedPeerSaysSoWithoutRevealingItsIncarnation() {
    Management restarted = network.start(2);
    restarted.register(TOPIC, _ -> ByteBuffer.allocate(0));
    ask(callee.address());

    network.run(Duration.ofSeconds(1));

    assertThat(outcomes).containsExactly(MadStatus.STALE);
    assertThat(HexFormat.of().formatHex(network.log.getLast().bytes()))
        .doesNotContain(HexFormat.of().toHexDigits(restarted.address().incarnation()));
  }

  @Test
  void anAttributeWithNoAgentIsUnsupported() {
    ask(callee.address());

    network.run(Duration.ofSeconds(1));

    assertThat(outcomes).containsExactly(MadStatus.UNSUPPORTED);
  }

  @Test
  void agentsAnswerACallerWithTheKeyOverALossyPath() {
    Map<String, Long> counters = new TreeMap<>();
    for (long i = 0; i < 40; i++) {
      counters.put("port_counter_" + i, i << 40);
    }
    var _ = new Queries(callee, () -> INFO, () -> counters);
    network.delays = sent -> sent.index() % 3 == 0 ? List.of() : List.of(1);

    var info = client.nodeInfo(callee.address(), callee.key());
    var read = client.portCounters(callee.address(), callee.key());
    network.run(Duration.ofSeconds(9));

    assertThat(info).isCompletedWithValue(INFO);
    assertThat(read.resultNow()).isEqualTo(counters);
  }

  @Test
  void agentsAreSilentToACallerWithoutTheKey() {
    var _ = new Queries(callee, () -> INFO, Map::of);

    var info = client.nodeInfo(callee.address(), caller.key());
    var counters = client.portCounters(callee.address(), new AccessKey(0, 0));
    caller.set(
        callee.address(), new MadAttribute(0x0a, 0x11), ByteBuffer.allocate(0), (_, _) -> {});
    network.run(Duration.ofSeconds(11));

    assertThat(info).isCompletedExceptionally();
    assertThat(counters).isCompletedExceptionally();
    assertThat(network.log).allMatch(sent -> sent.to().equals(callee.address()));
  }

  @Test
  void damagedQueriesAreIgnored() {
    var _ = new Queries(callee, () -> INFO, Map::of);
    var _ = client.nodeInfo(callee.address(), callee.key());
    byte[] good = network.log.getFirst().bytes();
    SplittableRandom random = new SplittableRandom(2);

    for (int i = 0; i < good.length; i++) {
      byte[] damaged = good.clone();
      damaged[i] = (byte) (damaged[i] ^ random.nextInt(1, 256));
      callee.received(damaged);
      callee.received(Arrays.copyOf(good, i));
    }

    assertThat(network.log).hasSize(1);
    assertThat(network.counters().snapshot()).containsEntry("ibverbs.datagrams.ignored", 512L);
  }

  private void ask(ContextAddress to) {
    caller.set(to, TOPIC, ByteBuffer.allocate(0), (status, _) -> outcomes.add(status));
  }
}
