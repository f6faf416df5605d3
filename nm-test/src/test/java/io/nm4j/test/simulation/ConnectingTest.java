package io.nm4j.test.simulation;

import static io.nm4j.test.simulation.Traffic.LONG;
import static io.nm4j.test.simulation.Traffic.TAG;
import static io.nm4j.test.simulation.Traffic.exchange;
import static io.nm4j.test.simulation.Traffic.failure;
import static io.nm4j.test.simulation.Traffic.finish;
import static io.nm4j.test.simulation.Traffic.greet;
import static io.nm4j.test.simulation.Traffic.send;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Message;
import io.nm4j.PeerLostException;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.Faults;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.QueuePair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The handshake and vector connect, on queue pairs of the software HCA. */
class ConnectingTest {
  private static final String SMALL = "ib.memory=128k";

  private final Cluster cluster = new Cluster(1);

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  @Test
  void eachDatagramOfTheHandshakeMayBeDroppedRepeatedDelayedOrOvertaken() {
    List<List<Integer>> arrivalsInMillis =
        List.of(List.of(), List.of(0, 0), List.of(0, 3_000), List.of(15), List.of(3_000));
    for (List<Integer> arrivals : arrivalsInMillis) {
      for (int step = 0; step < 4; step++) {
        AtomicInteger untilVictim = new AtomicInteger(step);
        cluster.fabric.setFilter(
            packet -> {
              if (packet.service != QueuePair.Type.UD || untilVictim.getAndDecrement() != 0) {
                return true;
              }
              arrivals.forEach(millis -> cluster.fabric.inject(packet, millis * 1_000_000L));
              return false;
            });
        SimulatedNode one = cluster.node(Profile.ROCE, SMALL);
        SimulatedNode two = cluster.node(Profile.ROCE, SMALL);

        send(cluster, one, two, 8, 20_000);
        cluster.run(LONG);

        assertThat(untilVictim).hasValueLessThan(0);
        assertOneConnection(one, two);
      }
    }
  }

  @Test
  void sixtyFourPeersDialOneThroughEveryKindOfFault() {
    cluster.fabric.setFaults(
        Faults.NONE.withLoss(0.1).withDuplication(0.2).withReordering(0.2, Duration.ofMillis(50)));
    SimulatedNode hub = cluster.node(Profile.INFINIBAND);

    List<SimulatedNode> peers = dialAtOnce(hub, Profile.INFINIBAND, 64);

    cluster.run(LONG);
    assertThat(hub.counter("queue.pairs")).isEqualTo(64);
    assertThat(peers).allMatch(peer -> peer.counter("queue.pairs") == 1);
  }

  @Test
  @Tag("full")
  void aThousandNodesDialOneUnderLossAndItRegistersNoMoreMemory() {
    cluster.fabric.setFaults(Faults.NONE.withLoss(0.1));
    SimulatedNode hub = cluster.node(Profile.ROCE.withLockedMemoryLimit(8 << 20));
    long registered = hub.adapter.usage().registeredBytes();

    dialAtOnce(hub, Profile.ROCE, 1024);

    assertThat(hub.node.counters()).containsEntry("gates", 1024L);
    assertThat(hub.adapter.usage().registeredBytes()).isEqualTo(registered);
    System.out.printf(
        "1,024 nodes connected in %d virtual ms; %d bytes registered before and after%n",
        cluster.fabric.now() / 1_000_000, registered);
  }

  @Test
  void totalLossTimesOutAndFreesTheQueuePair() {
    cluster.fabric.setFaults(Faults.NONE.withLoss(1));
    SimulatedNode one = cluster.node(Profile.ROCE);

    assertThat(failure(cluster, greet(one, cluster.node(Profile.ROCE))))
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("no answer");

    cluster.run(Duration.ofMillis(100));
    assertThat(one.adapter.usage().queuePairs()).as("only the UD one is left").isOne();
  }

  @Test
  void theLosingRequestMayArriveAfterTheConnectionIsUp() {
    for (int round = 0; round < 8; round++) {
      List<Packet> requests = new ArrayList<>();
      cluster.fabric.setFilter(packet -> requests.size() == 2 || !requests.add(packet));
      SimulatedNode one = cluster.node(Profile.ROCE, SMALL);
      SimulatedNode two = cluster.node(Profile.ROCE, SMALL);

      exchange(cluster, one, two, 8, 20_000, 16);
      requests.forEach(request -> cluster.fabric.inject(request, 0));
      cluster.run(Duration.ofMillis(1));

      assertThat(one.counter("connects.crossed") + two.counter("connects.crossed")).isOne();
      assertOneConnection(one, two);
    }
  }

  @Test
  void aRestartOnTheSameAddressFailsWhatIsOldAndIsDeafToItsPackets() {
    List<Packet> old = new ArrayList<>();
    cluster.fabric.setFilter(old::add);
    SimulatedNode survivor = cluster.node(Profile.ROCE);
    SimulatedNode before = cluster.node(Profile.ROCE);
    exchange(cluster, before, survivor, 100, 100);
    cluster.fabric.setFilter(_ -> true);
    var waiting = survivor.gate(before).receiveOne(2).toFuture();

    before.crash();
    SimulatedNode after = cluster.node(before.adapter);
    // Twice over, so that an old request has made its queue pair before the old data comes again.
    for (int i = 0; i < 2 * old.size(); i++) {
      cluster.fabric.inject(old.get(i % old.size()), i * 200_000L);
    }
    exchange(cluster, after, survivor, 8, 16);

    assertThat(failure(cluster, waiting)).isInstanceOf(PeerLostException.class);
    assertThat(failure(cluster, greet(survivor, before))).hasMessageContaining("has gone");
    List<Message> strays = new ArrayList<>();
    var listening =
        survivor.node.receive(TAG).mergeWith(after.node.receive(TAG)).subscribe(strays::add);
    old.forEach(packet -> cluster.fabric.inject(packet, 0));
    cluster.run(LONG);
    listening.dispose();
    assertThat(strays).isEmpty();
    assertOneConnection(after, survivor);
  }

  @Test
  void aVectorConnectedJobSendsNoDatagramFromStartToClose() {
    for (Profile profile : Profile.ALL) {
      List<SimulatedNode> ranks = job(profile, "join.preconnect=5");

      for (SimulatedNode rank : ranks) {
        finish(cluster, List.of(rank.close()));
        assertThat(rank.counter("datagrams.sent")).isZero();
      }
    }
  }

  @Test
  void aLargerJobShakesHandsOnTheQueuePairsOfItsVector() {
    List<SimulatedNode> ranks = job(Profile.ROCE, "join.preconnect=4");

    assertThat(ranks).allMatch(rank -> rank.counter("datagrams.sent") > 0);
    assertThat(ranks).allMatch(rank -> rank.counter("queue.pairs") == 4);
  }

  @Test
  void agentsDescribeAPortWithNoConnection() throws Exception {
    SimulatedNode asking = cluster.node(Profile.INFINIBAND);
    SimulatedNode asked = cluster.node(Profile.INFINIBAND, "ib.peers=9");

    var info = asking.driver().nodeInfo(asked.driver().address());
    var counters = asking.driver().portCounters(asked.driver().address());
    finish(cluster, List.of(info, counters));

    assertThat(info.join().device()).isEqualTo("soft");
    assertThat(info.join().peerLimit()).isEqualTo(9);
    assertThat(info.join().connections()).isZero();
    assertThat(counters.join()).containsOnlyKeys(asked.adapter.counters().keySet());
  }

  /** Five ranks of which each has talked to each, some pairs at once and some in turn. */
  private List<SimulatedNode> job(Profile profile, String limit) {
    List<SimulatedNode> ranks =
        Stream.generate(() -> cluster.node(profile, limit, "ib.memory=512k")).limit(5).toList();
    SimulatedNode.preconnect(ranks);
    for (int i = 0; i < ranks.size(); i++) {
      for (int j = 0; j < i; j++) {
        if (j % 2 == 0) {
          send(cluster, ranks.get(i), ranks.get(j), 8);
        }
        exchange(cluster, ranks.get(i), ranks.get(j), 8, 40_000);
      }
    }
    cluster.run(LONG);
    return ranks;
  }

  private List<SimulatedNode> dialAtOnce(SimulatedNode hub, Profile profile, int count) {
    List<SimulatedNode> peers =
        Stream.generate(() -> cluster.node(profile, SMALL)).limit(count).toList();
    var sources =
        hub.node.receive(TAG).take(count).map(Message::source).distinct().count().toFuture();
    finish(cluster, peers.stream().map(peer -> greet(peer, hub)).toList());
    finish(cluster, List.of(sources));
    assertThat(sources).isCompletedWithValue((long) count);
    return peers;
  }

  private void assertOneConnection(SimulatedNode one, SimulatedNode two) {
    assertThat(one.counter("queue.pairs")).isOne();
    assertThat(two.counter("queue.pairs")).isOne();
    exchange(cluster, one, two, 24);
    finish(cluster, List.of(one.close(), two.close()));
  }
}
