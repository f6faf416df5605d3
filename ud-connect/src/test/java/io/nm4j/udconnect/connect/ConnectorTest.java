package io.nm4j.udconnect.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.mad.LossyNetwork;
import io.nm4j.udconnect.mad.Management;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** The handshake alone. The driver's tests run it on queue pairs. */
class ConnectorTest {
  private static final Duration LONG_ENOUGH = Duration.ofSeconds(60);

  private LossyNetwork network = new LossyNetwork(1);

  @Test
  void aMessageHasAFixedLayout() {
    var message =
        new ConnectMessage(1, 2, 3, new QueuePairInfo(0x11, 0xabcdef, 16), Rejection.NO_PATH);

    assertThat(HexFormat.of().formatHex(message.encode().array()))
        .isEqualTo(
            "0000000000000001" + "0000000000000002" + "0000000000000003" + "0000001100abcdef1003");
    assertThat(ConnectMessage.decode(message.encode())).isEqualTo(message);
  }

  @Test
  void eachDatagramMayBeLostRepeatedOrLate() throws Exception {
    for (List<Integer> delays : List.of(List.<Integer>of(), List.of(1, 1, 30_000), List.of(900))) {
      for (int step = 0; step < 4; step++) {
        int victim = step;
        network = new LossyNetwork(step);
        network.delays = sent -> sent.index() == victim ? delays : List.of(1);
        Peer one = new Peer(1);
        Peer two = new Peer(2);

        one.dial(two);
        network.run(LONG_ENOUGH);

        assertOneConnection(one, two);
      }
    }
  }

  @Test
  void crossingRequestsBecomeOneConnection() throws Exception {
    for (int seed = 0; seed < 500; seed++) {
      network = new LossyNetwork(seed);
      SplittableRandom random = new SplittableRandom(seed);
      network.delays =
          _ ->
              switch (random.nextInt(5)) {
                case 0 -> List.of();
                case 1 -> List.of(random.nextInt(50), random.nextInt(20_000));
                default -> List.of(random.nextInt(50));
              };
      Peer one = new Peer(1);
      Peer two = new Peer(2);

      one.dial(two);
      two.dial(one);
      network.run(LONG_ENOUGH);

      assertOneConnection(one, two);
      assertThat(one.offered + two.offered).as("seed %d", seed).isZero();
    }
  }

  @Test
  void aFirstPacketStandsInForALostReady() throws Exception {
    network.delays = sent -> sent.index() < 2 ? List.of(1) : List.of();
    Peer one = new Peer(1);
    Peer two = new Peer(2);
    one.dial(two);
    network.run(Duration.ofSeconds(1));
    assertThat(two.inUse).isEmpty();

    two.connector.firstPacketReceived(two.open.getFirst().info.queuePair());
    network.run(LONG_ENOUGH);

    assertOneConnection(one, two);
  }

  @Test
  void totalLossTimesOutAndFreesBothEnds() throws Exception {
    Peer one = new Peer(1);
    Peer two = new Peer(2);
    network.delays = sent -> sent.to().equals(two.management.address()) ? List.of(1) : List.of();

    one.dial(two);
    network.run(LONG_ENOUGH);

    assertThat(one.failures).singleElement().asString().contains("peer.timeout");
    assertThat(one.open).isEmpty();
    assertThat(two.open).isEmpty();
    assertThat(two.offered).isZero();
  }

  @Test
  void aFullPeerRejectsByName() throws Exception {
    Peer one = new Peer(1);
    Peer two = new Peer(2);
    two.full = true;

    one.dial(two);
    network.run(Duration.ofMillis(5));

    assertThat(one.failures).singleElement().asString().contains("ib.peers");
    assertThat(one.open).isEmpty();
  }

  @Test
  void givingUpFreesThePeersEndAtOnce() throws Exception {
    Peer one = new Peer(1);
    Peer two = new Peer(2);

    one.dial(two).run();
    network.run(Duration.ofMillis(5));

    assertThat(one.open).isEmpty();
    assertThat(one.failures).isEmpty();
    assertThat(two.made).isOne();
    assertThat(two.open).isEmpty();
  }

  @Test
  void datagramsOfAnEarlierIncarnationMakeNoConnection() throws Exception {
    Peer two = new Peer(2);
    new Peer(1).dial(two);
    network.run(Duration.ofSeconds(1));
    List<LossyNetwork.Sent> old = List.copyOf(network.log);
    two.connector.release(two.inUse.removeFirst().info.queuePair(), null);
    two.open.clear();
    Peer restarted = new Peer(1);

    restarted.dial(two);
    old.forEach(network::deliver);
    network.run(LONG_ENOUGH);

    assertOneConnection(restarted, two);
  }

  private static void assertOneConnection(Peer one, Peer two) {
    for (Peer peer : List.of(one, two)) {
      assertThat(peer.failures).isEmpty();
      assertThat(peer.inUse).hasSize(1).isEqualTo(peer.open);
    }
    assertThat(one.inUse.getFirst().joinedTo).isEqualTo(two.inUse.getFirst().info);
    assertThat(two.inUse.getFirst().joinedTo).isEqualTo(one.inUse.getFirst().info);
  }

  private final class Peer implements ConnectListener<End> {
    final Management management;
    final Connector<End> connector;
    final List<End> open = new ArrayList<>();
    final List<End> inUse = new ArrayList<>();
    final List<String> failures = new ArrayList<>();
    int made;
    int offered;
    boolean full;

    Peer(int host) {
      management = network.start(host);
      connector = new Connector<>(network, management, this::open);
    }

    Runnable dial(Peer other) throws RefusedException {
      return connector.dial(other.management.address(), this);
    }

    private End open() throws RefusedException {
      if (full) {
        throw new RefusedException(Rejection.PEER_LIMIT, "full");
      }
      open.add(new End(this, new QueuePairInfo(++made, network.random().nextInt(1 << 24), 1)));
      return open.getLast();
    }

    @Override
    public void connected(End end) {
      inUse.add(end);
    }

    @Override
    public void failed(String reason) {
      failures.add(reason);
    }
  }

  private static final class End implements RcEndpoint {
    final Peer owner;
    final QueuePairInfo info;
    QueuePairInfo joinedTo;

    End(Peer owner, QueuePairInfo info) {
      this.owner = owner;
      this.info = info;
    }

    @Override
    public QueuePairInfo info() {
      return info;
    }

    @Override
    public void connect(ContextAddress remote, QueuePairInfo theirs) {
      assertThat(joinedTo).isNull();
      joinedTo = theirs;
    }

    @Override
    public void accepted() {
      owner.offered++;
      owner.inUse.add(this);
    }

    @Override
    public void dropped(String reason) {
      assertThat(owner.open.remove(this)).isTrue();
    }
  }
}
