package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Contract.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Payloads;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Tag("guest")
class ThreeDriversTest {
  private static final int COUNT = 200;

  @Test
  void oneNodeTalksToThreePeersAtOnceOverShmIbverbsAndTcp() {
    try (Cluster cluster = new Cluster(_ -> Map.of("peer.timeout", "60s", "spin", "0"), 1)) {
      Node hub = cluster.node("ib.device=rxe0");
      List<Node> peers =
          List.of(
              cluster.node("ib.device=rxe1"),
              cluster.node("ib.device=rxe1", "drivers=ibverbs,tcp"),
              cluster.node("drivers=tcp"));

      await(Flux.fromIterable(peers).flatMap(peer -> exchange(hub, peer)).then());

      assertThat(peers.stream().map(peer -> hub.gate(peer.url()).driver()))
          .containsExactly("shm", "ibverbs", "tcp");
    }
  }

  private static int size(int number) {
    return number % 50 == 49 ? 300_000 : 13 * number;
  }

  private static Mono<Void> exchange(Node hub, Node peer) {
    Gate out = hub.gate(peer.url());
    return Mono.when(
        out.send(TAG, Payloads.stream(COUNT, ThreeDriversTest::size)),
        Payloads.expect(out.receive(TAG), COUNT, ThreeDriversTest::size),
        peer.receive(TAG).take(COUNT).concatMap(ping -> ping.source().send(TAG, ping.bytes())));
  }
}
