package io.nm4j.test.simulation;

import static io.nm4j.test.simulation.Traffic.exchange;
import static io.nm4j.test.simulation.Traffic.failure;
import static io.nm4j.test.simulation.Traffic.greet;
import static io.nm4j.test.simulation.Traffic.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.RegisteredBuffer;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The driver on models of the devices and fabrics that clusters have. */
class RealDevicesTest {
  private static final long MILLISECOND = 1_000_000;
  private final Cluster cluster = new Cluster(1);

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  @Test
  void theFastestPortIsUsedWhateverItsKindOrPosition() {
    List<SimulatedNode> nodes =
        Stream.generate(
                () ->
                    Ports.of(
                        cluster.fabric.add("a", Profile.CONNECTX_ROCE.withGigabits(25)),
                        cluster.fabric.add("b", Profile.CONNECTX_INFINIBAND)))
            .limit(2)
            .map(cluster::node)
            .toList();

    send(cluster, nodes.get(0), nodes.get(1), 8, 8_000);

    assertThat(sent(nodes.get(0).ports.get(0))).isZero();
  }

  @Test
  void thePeersFasterPortIsChosen() {
    for (int i = 0; i < 8; i++) {
      Ports peer =
          Ports.of(
              cluster.fabric.add("a", Profile.ROCE.withGigabits(10)),
              cluster.fabric.add("b", Profile.ROCE.withGigabits(100)));
      send(cluster, cluster.node(Profile.ROCE.withGigabits(100)), cluster.node(peer), 8);
      assertThat(sent(peer.get(0))).isZero();
    }
  }

  @Test
  void amongEqualPortsTheOneOnItsOwnNumaNodeIsUsed() {
    for (int i = 0; i < 8; i++) {
      int far = i % 2;
      Ports own =
          Ports.of(
              cluster.fabric.add("a", far == 0 ? Profile.ROCE.withOtherNumaNode() : Profile.ROCE),
              cluster.fabric.add("b", far == 1 ? Profile.ROCE.withOtherNumaNode() : Profile.ROCE));
      send(cluster, cluster.node(own), cluster.node(Ports.add(cluster.fabric, Profile.ROCE, 2)), 8);
      assertThat(sent(own.get(far))).isZero();
    }
  }

  @Test
  void absentRoceHostsDelayNoOtherGate() {
    SimulatedNode node = cluster.node(Profile.CONNECTX_ROCE);
    SimulatedNode connected = cluster.node(Profile.CONNECTX_ROCE);
    exchange(cluster, node, connected, 8);
    var dials =
        Stream.generate(() -> cluster.node(Profile.CONNECTX_ROCE, "ib.memory=128k"))
            .limit(20)
            .map(
                absent -> {
                  cluster.fabric.setSwitch(absent.adapter, 1);
                  return greet(node, absent);
                })
            .toList();

    // Past the dials' deadline, and through the disconnects that follow.
    for (int round = 0; round < 100; round++) {
      long start = cluster.fabric.now();
      exchange(cluster, node, round % 25 == 1 ? cluster.node(Profile.CONNECTX_ROCE) : connected, 8);
      assertThat(cluster.fabric.now() - start).isLessThan(100 * MILLISECOND);
      cluster.run(Duration.ofMillis(150));
    }

    assertThat(dials).allMatch(dial -> dial.isCompletedExceptionally());
  }

  @Test
  void aRequestFromAHostWithNoPathBackDelaysNoOtherGate() {
    SimulatedNode node = cluster.node(Profile.CONNECTX_ROCE);
    SimulatedNode connected = cluster.node(Profile.CONNECTX_ROCE);
    SimulatedNode caller = cluster.node(Profile.ROCE);
    exchange(cluster, node, connected, 8);
    cluster.fabric.partition(node.adapter, caller.adapter);
    Gid from = caller.adapter.portSettings().routableGids().getFirst();
    cluster.fabric.setFilter(
        packet -> {
          if (packet.route.source().equals(from)) {
            cluster.fabric.inject(packet, 1_000);
          }
          return true;
        });
    var _ = greet(caller, node);

    for (int round = 0; round < 20; round++) {
      long start = cluster.fabric.now();
      exchange(cluster, node, connected, 8);
      assertThat(cluster.fabric.now() - start).isLessThan(10 * MILLISECOND);
      cluster.run(Duration.ofMillis(100));
    }
    assertThat(node.counter("datagrams.received")).isGreaterThan(5);
  }

  @Test
  void aVirtualFunctionTalksWithItsLikeAndWithAPhysicalPortWhicheverDials() {
    List<Profile> kinds = List.of(Profile.VIRTUAL_FUNCTION, Profile.CONNECTX_INFINIBAND);
    for (Profile dialler : kinds) {
      for (Profile other : kinds) {
        SimulatedNode node = cluster.node(dialler);
        send(cluster, node, cluster.node(other), 8, 50_000);
        boolean virtual = dialler == Profile.VIRTUAL_FUNCTION || other == Profile.VIRTUAL_FUNCTION;
        assertThat(node.adapter.connections())
            .isNotEmpty()
            .allMatch(it -> (it.path().global() != null) == virtual);
      }
    }
  }

  @Test
  void limitedMembersOfTheDefaultPartitionMeetWhereTheyAreFullMembers() {
    SimulatedNode node = inPartitions(List.of(0x7fff, 0x8001));

    exchange(cluster, node, inPartitions(List.of(0x7fff, 0, 0x8001)), 8);
    exchange(cluster, node, inPartitions(List.of(0xffff)), 8);

    assertThat(node.adapter.counters()).containsEntry("pkey_violations", 0L);
    assertThat(failure(cluster, greet(node, inPartitions(List.of(0x7fff)))))
        .hasMessageContainingAll("a limited member", "ib.pkey");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0x8002", "0X0002", " 8002", "2"})
  void thePartitionIsChosenByItsKey(String key) {
    SimulatedNode node = inPartitions(List.of(0xffff, 0x8002), "ib.pkey=" + key);

    exchange(cluster, node, inPartitions(List.of(0x0002)), 8);

    assertThatThrownBy(() -> inPartitions(List.of(0xffff), "ib.pkey=" + key))
        .hasMessageContainingAll("ib.pkey is 0x0002", "[0xffff]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void hostsOnEightSeparateFabricsAlwaysConnect(boolean cabledAlike) {
    List<SimulatedNode> hosts =
        IntStream.range(0, 6)
            .mapToObj(host -> cluster.node(eightRails(cabledAlike ? 0 : host), "ib.memory=128k"))
            .toList();
    for (int pass = 0; pass < 2; pass++) {
      // Half of them are ranks of a job, whose queue pairs are connected unseen.
      List<SimulatedNode> group = hosts.subList(3 * pass, 3 * pass + 3);
      if (pass == 1) {
        SimulatedNode.preconnect(group);
        cluster.run(Duration.ofMillis(50));
      }
      for (int i = 0; i < 3; i++) {
        long start = cluster.fabric.now();
        send(cluster, group.get(i), group.get((i + 1) % 3), 8);
        assertThat(cluster.fabric.now() - start)
            .isLessThan((cabledAlike ? 50 : 3_000) * MILLISECOND);
      }
    }
  }

  @Test
  void aRankMakesOneQueuePairForEachRankOnAnotherHost() {
    SimulatedNode rank = cluster.node(eightRails(0), "ib.memory=128k");

    var _ = rank.engine.rankUrl(0, 64, 64, _ -> false);

    assertThat(rank.counter("queue.pairs")).isEqualTo(63);
    assertThat(rank.ports.adapters()).allMatch(port -> port.usage().queuePairs() <= 1 + 8);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 8})
  void eightMebibytesOfLockedMemoryServeThreeHundredConnections(int ports) {
    Ports own =
        Ports.add(
            cluster.fabric, Profile.CONNECTX_INFINIBAND.withLockedMemoryLimit(8 << 20), ports);
    own.adapters().forEach(adapter -> adapter.shareLockedMemoryWith(own.get(0)));
    SimulatedNode rank = cluster.node(own);

    var _ = rank.engine.rankUrl(0, 301, 301, _ -> false);

    assertThat(rank.counter("queue.pairs")).isEqualTo(300);
    exchange(cluster, rank, cluster.node(Profile.CONNECTX_INFINIBAND), 8, 1 << 20);
  }

  @Test
  void connectionsHaveTheServiceLevelAndOnlyWindowsAreStrictlyOrdered() {
    SimulatedNode node = cluster.node(Profile.CONNECTX_INFINIBAND, "ib.sl=3");
    SimulatedNode strict = cluster.node(Profile.CONNECTX_INFINIBAND, "ib.relaxed.ordering=off");
    try (RegisteredBuffer buffer = node.node.allocate(4096)) {
      byte[] handle = buffer.exposeWritable().handle();
      var put = strict.gate(node).window(handle).put(0, MemorySegment.ofArray(new byte[8]));
      Traffic.finish(cluster, List.of(put.toFuture()));

      assertThat(node.adapter.connections())
          .isNotEmpty()
          .allMatch(it -> it.path().serviceLevel() == 3);
      assertThat(node.adapter.regionAccess())
          .anyMatch(access -> (access & Access.REMOTE_WRITE) != 0)
          .allMatch(
              access ->
                  ((access & Access.REMOTE_WRITE) == 0)
                      == ((access & Access.RELAXED_ORDERING) != 0));
      assertThat(strict.adapter.regionAccess()).containsOnly(Access.LOCAL_WRITE);
      cluster.close();
    }
  }

  @Test
  void aDeviceThatCannotServeIsNamedAsWhatItIs() {
    assertThatThrownBy(() -> cluster.node(Profile.IWARP))
        .hasMessageContainingAll("iWARP", "RoCE v2", "TCP")
        .hasMessageNotContaining("subnet manager");
    assertThatThrownBy(() -> cluster.node(Profile.EFA))
        .hasMessageContainingAll("EFA", "no reliable connections", "TCP")
        .hasMessageNotContaining("locked");
    assertThatThrownBy(() -> cluster.node(Profile.MANA))
        .hasMessageContainingAll("MANA", "no datagrams", "TCP");
  }

  @Test
  void aPortIsReachedAtTheAddressThatThePeerSharesASubnetWith() {
    List<SimulatedNode> nodes = new ArrayList<>();
    for (int host = 1; host <= 2; host++) {
      nodes.add(
          withGids(
              List.of(gid(1, 0x0a000001 + (host << 16), false), gid(3, 0xc0000200 + host, false))));
    }
    cluster.fabric.setFilter(packet -> (int) packet.route.destination().low() >>> 24 != 10);
    long start = cluster.fabric.now();

    exchange(cluster, nodes.get(0), nodes.get(1), 8);

    assertThat(cluster.fabric.now() - start).isLessThan(10 * MILLISECOND);
  }

  @Test
  void aPodUsesItsOwnAddressAndASubnetChoosesAmongSeveral() {
    List<GidEntry> table =
        List.of(gid(1, 0xc0000201, true), gid(3, 0xc0000202, false), gid(5, 0xc6336401, false));
    SimulatedNode peer = withGids(List.of(gid(1, 0xc0000209, false)));
    for (var choice :
        Map.of("auto", 3, "198.51.100.0/24", 5, "!192.0.2.0/24", 5, "1", 1).entrySet()) {
      SimulatedNode pod = withGids(table, "ib.gid=" + choice.getKey());
      send(cluster, pod, peer, 8);
      assertThat(pod.adapter.connections())
          .map(it -> it.path().global().sourceGidIndex())
          .containsExactly(choice.getValue());
      pod.crash();
    }
  }

  @Test
  void aWorkingPortIsFoundBehindFortyThatCannotServe() {
    Ports ports = Ports.add(cluster.fabric, Profile.ROCE.withLockedMemoryLimit(8 << 20), 41);
    ports.adapters().subList(0, 40).forEach(it -> it.changePort(port -> port.withGids(List.of())));
    SimulatedNode node = cluster.node(ports);

    exchange(cluster, node, cluster.node(Profile.ROCE), 8);

    assertThat(node.counter("registered.bytes")).isGreaterThan(3 << 20);
  }

  @Test
  void oneValueOfIbDeviceServesHostsThatDiffer() {
    assertThat(portsOf("hca1, mlx5_9")).containsExactly("hca1");
    assertThat(portsOf("HCA*,!hca1")).containsExactly("hca0", "hca2");
    assertThat(portsOf("^hca0,hca2:1")).containsExactly("hca1");
    assertThatThrownBy(() -> portsOf("mlx5_*"))
        .hasMessageContainingAll("mlx5_*", "hca0, hca1, hca2");
    assertThatThrownBy(() -> portsOf("hca0,hca1:2")).hasMessageContaining("hca1 has no port 2");
  }

  private List<String> portsOf(String devices) {
    return cluster
        .node(Ports.add(cluster.fabric, Profile.ROCE, 3), "ib.device=" + devices, "ib.memory=128k")
        .driver()
        .ports()
        .stream()
        .map(port -> port.info().device())
        .toList();
  }

  private Ports eightRails(int rotation) {
    Ports ports = Ports.add(cluster.fabric, Profile.CONNECTX_INFINIBAND, 8);
    for (int i = 0; i < 8; i++) {
      cluster.fabric.setSwitch(ports.get(i), (i + rotation) % 8);
    }
    return ports;
  }

  private SimulatedNode inPartitions(List<Integer> keys, String... settings) {
    Adapter adapter = cluster.fabric.add(Profile.INFINIBAND);
    adapter.changePort(port -> port.withPartitionKeys(keys));
    return cluster.node(adapter, settings);
  }

  private SimulatedNode withGids(List<GidEntry> gids, String... settings) {
    Adapter adapter = cluster.fabric.add(Profile.ROCE);
    adapter.changePort(port -> port.withGids(gids));
    return cluster.node(adapter, settings);
  }

  private static GidEntry gid(int index, int ipv4, boolean foreign) {
    return new GidEntry(index, Gid.ofIpv4(ipv4), GidEntry.Type.ROCE_V2, 120, foreign);
  }

  private static long sent(Adapter adapter) {
    return adapter.counters().get("packets_sent");
  }
}
