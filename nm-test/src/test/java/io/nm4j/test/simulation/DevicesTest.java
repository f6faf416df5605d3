package io.nm4j.test.simulation;

import static io.nm4j.test.simulation.Traffic.exchange;
import static io.nm4j.test.simulation.Traffic.failure;
import static io.nm4j.test.simulation.Traffic.greet;
import static io.nm4j.test.simulation.Traffic.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.PeerLostException;
import io.nm4j.RegisteredBuffer;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The driver adapts to the device and the port that it finds, or says why it cannot. */
class DevicesTest {
  private final Cluster cluster = new Cluster(1);

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  @Test
  void theOnlyRoutableGidIsFoundWhereverItIs() {
    SimulatedNode three = cluster.node(Profile.ROCE.withRoutableGidIndex(3));
    SimulatedNode five = cluster.node(Profile.ROCE.withRoutableGidIndex(5));

    exchange(cluster, three, five, 8, 50_000);
  }

  @Test
  void aForcedGidThatLeadsNowhereFailsInTimeAndNamesBothEnds() {
    SimulatedNode forced = cluster.node(Profile.CROWDED_ROCE, "ib.gid=0");
    for (String setting : List.of("ib.gid=0", "ib.gid=auto")) {
      SimulatedNode peer = cluster.node(Profile.CROWDED_ROCE, setting);

      assertThat(failure(cluster, greet(forced, peer)))
          .isInstanceOf(PeerLostException.class)
          .hasMessageContainingAll(
              "soft:1", "GID index 0", gid(forced, 0), gid(peer, setting.endsWith("0") ? 0 : 5));
    }
  }

  @Test
  void aForcedGidInAHoleOfTheTableIsRefused() {
    assertThatThrownBy(() -> cluster.node(Profile.CROWDED_ROCE, "ib.gid=2"))
        .hasMessageContaining("ib.gid is 2, but port soft:1 has GIDs only at [0, 1, 4, 5]");
  }

  @Test
  void aGidThatMovesIsFollowed() {
    SimulatedNode moved = cluster.node(Profile.ROCE);
    GidEntry old = moved.adapter.portSettings().gids().getLast();

    moved.adapter.changePort(
        port -> port.withGids(List.of(new GidEntry(7, old.gid(), old.type()))));
    cluster.run(Duration.ofMillis(1));

    exchange(cluster, moved, cluster.node(Profile.ROCE), 8);
  }

  @Test
  void portsOfDifferentMtusCarrySizesAroundBothWhicheverDials() {
    int[] lengths =
        IntStream.of(1024, 4096).flatMap(mtu -> IntStream.rangeClosed(mtu - 48, mtu + 8)).toArray();
    for (Profile kind : List.of(Profile.ROCE, Profile.INFINIBAND)) {
      for (int dialling : new int[] {1024, 4096}) {
        SimulatedNode dialler = cluster.node(kind.withMtu(dialling));
        SimulatedNode other = cluster.node(kind.withMtu(5120 - dialling));

        for (int length : lengths) {
          send(cluster, dialler, other, length);
          send(cluster, other, dialler, length);
        }

        assertThat(dialler.counter("completions.failed")).isZero();
      }
    }
  }

  @Test
  void devicesThatLackSomethingStillCarryEverything() {
    Profile poorest =
        Profile.NO_SRQ
            .withInlineBytes(0)
            .withBuffersPerRequest(1)
            .withCompletionQueueEntries(32)
            .withQueueDepth(4)
            .withMtu(256);
    int[] lengths = IntStream.range(0, 300).map(i -> i % 60 == 0 ? 100_000 : i * 7).toArray();
    for (Profile profile :
        List.of(
            Profile.NO_INLINE,
            Profile.ROCE.withInlineBytes(60),
            Profile.ROCE.withBuffersPerRequest(1),
            Profile.ROCE.withCompletionQueueEntries(32),
            Profile.NO_SRQ,
            poorest)) {
      SimulatedNode node = cluster.node(profile);

      exchange(cluster, node, cluster.node(profile), lengths);

      assertThat(node.adapter.counters())
          .containsEntry("cq_overruns", 0L)
          .containsEntry("queue_full", 0L);
    }
  }

  @Test
  void nodesShareALockedMemoryLimitUntilEvenTheLeastDoesNotFit() {
    Adapter adapter = cluster.fabric.add(Profile.ROCE.withLockedMemoryLimit(8 << 20));
    SimulatedNode first = cluster.node(adapter);
    cluster.node(adapter, "ib.memory=3m");
    SimulatedNode third = cluster.node(adapter);

    exchange(cluster, first, third, 1 << 20);

    assertThat(third.counter("registered.bytes")).isLessThanOrEqualTo(1 << 20);
    Adapter tight = cluster.fabric.add(Profile.ROCE.withLockedMemoryLimit(64 << 10));
    assertThatThrownBy(() -> cluster.node(tight))
        .hasMessageContainingAll("128 KiB", "limit is 64 KiB", "ulimit -l");
    assertThat(tight.usage()).isEqualTo(Adapter.Usage.NONE);
  }

  @Test
  void aPortThatIsDownIsNamedWithItsRemedy() {
    Adapter adapter = cluster.fabric.add(Profile.INFINIBAND);
    adapter.changePort(port -> port.withState(Port.State.INIT));

    assertThatThrownBy(() -> cluster.node(adapter))
        .hasMessage("port soft:1 is INIT; start a subnet manager");
  }

  @Test
  void aPortThatFlapsBrieflyKeepsItsGates() {
    SimulatedNode one = cluster.node(Profile.INFINIBAND);
    SimulatedNode two = cluster.node(Profile.INFINIBAND);
    exchange(cluster, one, two, 8);

    one.adapter.changePort(port -> port.withState(Port.State.DOWN));
    cluster.fabric.schedule(
        3_000_000_000L, () -> one.adapter.changePort(port -> port.withState(Port.State.ACTIVE)));

    exchange(cluster, one, two, 8, 50_000);
    assertThat(one.counter("completions.failed")).isZero();
  }

  @Test
  void aNodeWithTwoPortsReachesEachPeerOnThePortThatCanAndOutlivesTheFailureOfOne() {
    Adapter ethernet = cluster.fabric.add("eth", Profile.ROCE);
    Adapter infiniband = cluster.fabric.add("ib", Profile.INFINIBAND);
    SimulatedNode both = cluster.node(Ports.of(ethernet, infiniband));
    SimulatedNode roce = cluster.node(Profile.ROCE);
    SimulatedNode ib = cluster.node(Profile.INFINIBAND);
    exchange(cluster, both, roce, 8);
    exchange(cluster, both, ib, 8);
    assertThat(failure(cluster, greet(roce, ib))).hasMessageContainingAll("RoCE v2", "InfiniBand");
    var waiting = both.gate(ib).receiveOne(Traffic.TAG).toFuture();

    infiniband.fail();

    assertThat(failure(cluster, waiting)).hasMessageContainingAll("ib:1", "DEVICE_FATAL");
    exchange(cluster, both, roce, 50_000);
  }

  @Test
  void theNextPairOfPortsIsTriedWhenTheNearestIsCut() {
    SimulatedNode peer = cluster.node(Profile.ROCE);
    Adapter first = cluster.fabric.add("a", Profile.ROCE);
    Adapter second = cluster.fabric.add("b", Profile.ROCE);
    for (Adapter cut : List.of(first, second)) {
      cluster.fabric.healAll();
      cluster.fabric.partition(cut, peer.adapter);

      send(cluster, cluster.node(Ports.of(first, second)), peer, 8);
    }
  }

  @Test
  void aDeviceThatFailsDuringAReadLetsGoOfTheBuffer() {
    SimulatedNode sender = cluster.node(Profile.ROCE);
    SimulatedNode receiver = cluster.node(Profile.ROCE);
    try (RegisteredBuffer source = sender.node.allocate(1 << 20);
        RegisteredBuffer target = receiver.node.allocate(1 << 20)) {
      var _ = sender.gate(receiver).send(Traffic.TAG, source.segment()).toFuture();
      var received = receiver.node.receiveInto(Traffic.TAG, target.segment()).toFuture();
      cluster.await(
          Traffic.LONG, () -> receiver.node.counters().getOrDefault("access.rdma", 0L) > 0);

      receiver.adapter.fail();
      var _ = receiver.gate(receiver).send(Traffic.TAG, new byte[8]).toFuture();

      cluster.await(Traffic.LONG, received::isDone);
      assertThat(received.join()).isEqualTo(8);
      cluster.await(Traffic.LONG, target.onIdle().toFuture()::isDone);
      cluster.close();
    }
  }

  private static String gid(SimulatedNode node, int index) {
    return node.adapter.portSettings().gids().stream()
        .filter(entry -> entry.index() == index)
        .map(entry -> entry.gid().toString())
        .findFirst()
        .orElseThrow();
  }
}
