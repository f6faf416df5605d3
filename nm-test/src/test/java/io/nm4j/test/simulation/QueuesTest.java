package io.nm4j.test.simulation;

import static io.nm4j.test.simulation.Traffic.LONG;
import static io.nm4j.test.simulation.Traffic.TAG;
import static io.nm4j.test.simulation.Traffic.exchange;
import static io.nm4j.test.simulation.Traffic.failure;
import static io.nm4j.test.simulation.Traffic.finish;
import static io.nm4j.test.simulation.Traffic.greet;
import static io.nm4j.test.simulation.Traffic.send;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.PeerLostException;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.Faults;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** No queue overflows and no buffer is lost, however peers stall or die. */
class QueuesTest {
  private static final String SMALL = "ib.memory=128k";

  private final Cluster cluster = new Cluster(1);

  @AfterEach
  void closeCluster() {
    cluster.close();
  }

  @Test
  void aSendQueueOfFourNeverOverflowsAndALoneLastSendCompletes() {
    cluster.fabric.setFaults(Faults.NONE.withDelay(Duration.ofNanos(200_000)));
    Profile shallow = Profile.ROCE.withQueueDepth(4);
    SimulatedNode one = cluster.node(shallow, "tag.window=32k");
    SimulatedNode two = cluster.node(shallow, "tag.window=32k");

    exchange(
        cluster,
        one,
        two,
        IntStream.range(0, 2000).map(i -> i % 97 == 0 ? 70_000 : i % 700).toArray());
    for (int length : new int[] {8, 8, 8, 8, 8, 5000, 70_000}) {
      send(cluster, one, two, length);
    }

    assertThat(one.counter("sends.queue.full")).isPositive();
    assertThat(one.adapter.counters()).containsEntry("queue_full", 0L);
    cluster.await(LONG, () -> one.counter("sends.buffers") == 0);
  }

  @Test
  void aSmallCompletionQueueRefusesPeersByNameAndSurvivesTheFlushOfAllTheRest() {
    SimulatedNode hub = cluster.node(Profile.ROCE.withCompletionQueueEntries(128));
    List<SimulatedNode> admitted = new ArrayList<>();
    for (int i = 0; i < 64; i++) {
      SimulatedNode peer = cluster.node(Profile.ROCE, SMALL);
      var greeting = greet(peer, hub);
      cluster.await(LONG, greeting::isDone);
      if (greeting.isCompletedExceptionally()) {
        assertThat(greeting.exceptionNow()).hasMessageContaining("ib.peers");
      } else {
        admitted.add(peer);
      }
    }
    assertThat(admitted).hasSizeBetween(16, 63);
    assertThat(failure(cluster, greet(hub, cluster.node(Profile.ROCE, SMALL))))
        .hasMessageContaining("ib.peers");

    cluster.run(LONG);
    // Every send queue fills with requests that will be flushed, and every receive is used.
    cluster.fabric.setFilter(packet -> !packet.operation.isResponse());
    for (int i = 0; i < 70; i++) {
      admitted.forEach(peer -> hub.gate(peer).send(2, new byte[8]).onErrorComplete().subscribe());
      cluster.run(Duration.ofMillis(1));
    }
    var ends = admitted.stream().map(peer -> hub.gate(peer).onClose().toFuture()).toList();
    hub.pause();
    admitted.forEach(
        peer -> peer.gate(hub).send(2, new byte[9000]).repeat(3).onErrorComplete().subscribe());
    cluster.run(LONG);
    cluster.fabric.setFilter(_ -> true);
    hub.resume();

    ends.forEach(end -> assertThat(failure(cluster, end)).isInstanceOf(PeerLostException.class));
    assertThat(hub.counter("completions.failed")).isGreaterThanOrEqualTo(2L * admitted.size());
    assertThat(hub.adapter.counters()).containsEntry("cq_overruns", 0L);
    send(cluster, hub, cluster.node(Profile.ROCE), 8);
  }

  @Test
  void oneConnectionPastThePeersSettingIsRefusedByName() {
    SimulatedNode hub = cluster.node(Profile.ROCE, "ib.peers=8");
    for (int i = 0; i < 8; i++) {
      send(cluster, cluster.node(Profile.ROCE, SMALL), hub, 8);
    }

    assertThat(failure(cluster, greet(cluster.node(Profile.ROCE, SMALL), hub)))
        .hasMessageContaining("ib.peers");
  }

  @Test
  @Tag("full")
  void theSharedReceiveQueueIsWholeAfterAThousandSendersDieMidMessage() {
    for (Profile profile : List.of(Profile.ROCE, Profile.ROCE.withoutLastWqeEvent())) {
      SimulatedNode hub = cluster.node(profile, "peer.timeout=100ms");
      int full = hub.adapter.usage().sharedReceives();
      Adapter host = cluster.fabric.add(profile);
      hub.node.receive(TAG).onErrorComplete().subscribe();
      for (int kills = 0; kills < 1000; kills++) {
        SimulatedNode sender = cluster.node(host, SMALL);
        cluster.fabric.setFilter(
            packet -> packet.payload.length < 4096 || packet.operation.isFirst());
        sender.gate(hub).send(TAG, new byte[16_000]).onErrorComplete().subscribe();
        cluster.run(Duration.ofMillis(2));
        assertThat(hub.adapter.usage().sharedReceives()).isEqualTo(full - 1);

        sender.crash();

        cluster.await(Duration.ofMillis(100), () -> hub.counter("queue.pairs") == 0);
        assertThat(hub.adapter.usage().sharedReceives()).isEqualTo(full);
      }
    }
  }

  @Test
  void pausedPeersStayAliveAndCannotDrainTheSendPool() {
    liftCredits();
    SimulatedNode hub = cluster.node(Profile.ROCE, "peer.timeout=200ms");
    List<SimulatedNode> stalled =
        Stream.generate(() -> cluster.node(Profile.ROCE, SMALL)).limit(20).toList();
    List<CompletableFuture<?>> floods = new ArrayList<>();
    for (SimulatedNode peer : stalled) {
      exchange(cluster, hub, peer, 8);
      peer.pause();
      floods.add(hub.gate(peer).send(2, Flux.range(0, 100).map(_ -> new byte[16_000])).toFuture());
      floods.add(peer.node.receive(2).take(100).then().toFuture());
    }
    cluster.run(Duration.ofMillis(300));
    assertThat(hub.counter("sends.pool.empty")).isPositive();

    exchange(cluster, hub, cluster.node(Profile.ROCE), 8, 1 << 20);

    assertThat(floods).noneMatch(CompletableFuture::isDone);
    stalled.forEach(SimulatedNode::resume);
    finish(cluster, floods);
  }

  @Test
  void morePausedPeersThanSendBuffersDoNotStopAnother() {
    liftCredits();
    SimulatedNode hub = cluster.node(Profile.ROCE, SMALL, "peer.timeout=200ms");
    long registered = hub.counter("registered.bytes");
    List<SimulatedNode> stalled =
        Stream.generate(() -> cluster.node(Profile.ROCE, SMALL)).limit(20).toList();
    stalled.forEach(peer -> exchange(cluster, hub, peer, 8));
    List<CompletableFuture<?>> floods = new ArrayList<>();
    for (SimulatedNode peer : stalled) {
      peer.pause();
      floods.add(hub.gate(peer).send(2, Flux.range(0, 100).map(_ -> new byte[16_000])).toFuture());
      floods.add(peer.node.receive(2).take(100).then().toFuture());
    }
    cluster.run(Duration.ofMillis(300));

    exchange(cluster, hub, cluster.node(Profile.ROCE), 8, 1 << 20);

    assertThat(floods).noneMatch(CompletableFuture::isDone);
    assertThat(hub.counter("registered.bytes") - registered).isBetween(1L, 30L * 16_448);
    stalled.forEach(SimulatedNode::resume);
    finish(cluster, floods);
    cluster.await(LONG, () -> hub.counter("registered.bytes") == registered);
  }

  @Test
  void aPathThatCarriesOnlySmallPacketsFailsBothEndsWithinTheTimeout() {
    SimulatedNode one = cluster.node(Profile.ROCE, "peer.timeout=1s");
    SimulatedNode two = cluster.node(Profile.ROCE, "peer.timeout=1s");
    cluster.fabric.setFilter(packet -> packet.payload.length <= 1024);
    exchange(cluster, one, two, 8);
    var ends = List.of(one.gate(two).onClose().toFuture(), two.gate(one).onClose().toFuture());

    one.gate(two).send(2, new byte[9000]).onErrorComplete().subscribe();
    one.gate(two).send(3, new byte[8]).repeat(20).onErrorComplete().subscribe();

    cluster.await(Duration.ofSeconds(1), () -> ends.stream().allMatch(CompletableFuture::isDone));
    ends.forEach(end -> assertThat(failure(cluster, end)).isInstanceOf(PeerLostException.class));
  }

  @Test
  void aReceiverThatRanOutOfBuffersIsFedAgainWithinMilliseconds() {
    liftCredits();
    SimulatedNode sender = cluster.node(Profile.ROCE);
    SimulatedNode receiver = cluster.node(Profile.ROCE, SMALL);
    send(cluster, sender, receiver, 8);
    receiver.pause();
    var burst = Traffic.start(sender, receiver, IntStream.range(0, 20).map(_ -> 9000).toArray());
    cluster.run(Duration.ofSeconds(5));
    assertThat(sender.adapter.counters().get("rnr_naks_received")).isPositive();

    receiver.resume();

    cluster.await(Duration.ofMillis(20), burst::isDone);
    assertThat(burst).isCompleted();
  }

  @Test
  void aDeadPeerIsNoticedWithinAnyTimeoutByANodeThatThenSleepsForGood() {
    for (int millis : new int[] {10, 150, 672, 1000, 2000, 5370, 10_000, 60_000}) {
      SimulatedNode waiter =
          cluster.node(Profile.ROCE.withoutLastWqeEvent(), SMALL, "peer.timeout=" + millis + "ms");
      SimulatedNode victim = cluster.node(Profile.ROCE, SMALL);
      exchange(cluster, waiter, victim, 8);
      var waiting = waiter.gate(victim).receiveOne(TAG).toFuture();

      victim.crash();

      cluster.await(Duration.ofMillis(millis), waiting::isDone);
      assertThat(waiting.exceptionNow()).isInstanceOf(PeerLostException.class);
      cluster.run(Duration.ofMillis(2L * millis));
      assertThat(waiter.engine.loop().timers().earliest()).isEqualTo(Long.MAX_VALUE);
    }
  }

  /** Makes each grant boundless, as with a peer that knows no credits. */
  private void liftCredits() {
    cluster.fabric.setFilter(
        packet -> {
          packet.immediate = 1 << 30;
          return true;
        });
  }
}
