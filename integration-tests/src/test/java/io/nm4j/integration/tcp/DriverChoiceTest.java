package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static io.nm4j.integration.contract.Contract.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.FlowContract;
import io.nm4j.integration.contract.Payloads;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import reactor.core.publisher.Mono;

/** Nodes that run a native driver and TCP at once, and so sleep in two places. */
@EnabledOnOs(OS.LINUX)
class DriverChoiceTest {
  private final Cluster cluster = new Cluster(_ -> Map.of("drivers", "shm,tcp"), 1);

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void nodesThatDialAtOnceOverDifferentDriversEndWithOneGateAndLoseNothing() {
    int crossings = 0;
    for (int round = 0; round < 20; round++) {
      Node a = cluster.node("drivers=shm,tcp");
      Node b = cluster.node("drivers=tcp,shm");
      Gate toB = a.gate(b.url());
      Gate toA = b.gate(a.url());
      // Each engine is held in a callback until both have their first send queued.
      Phaser both = new Phaser(2);
      CompletableFuture<Void> fromA = sendWithin(a, toB, both);
      CompletableFuture<Void> fromB = sendWithin(b, toA, both);

      await(
          Mono.when(
              Mono.fromFuture(fromA),
              Mono.fromFuture(fromB),
              Payloads.expect(toA.receive(TAG), 300, i -> i),
              Payloads.expect(toB.receive(TAG), 300, i -> i)));

      assertThat(toA.driver()).isEqualTo(toB.driver());
      assertThat(List.of(a, b))
          .as("with the gate to itself")
          .allMatch(node -> node.counters().get("gates") == 2);
      // The side whose first choice lost names the route that it had dialled.
      String reasons = toA.unusedDrivers() + " " + toB.unusedDrivers();
      crossings += reasons.contains("tcp=to 127.0.0.1:") || reasons.contains("shm=@nm4j-") ? 1 : 0;
      cluster.close();
    }
    assertThat(crossings).as("rounds in which both had dialled").isPositive();
  }

  @Test
  void aDriverThatCannotConnectGivesWayToTheNextAndLeavesItsReason() {
    Node gone = cluster.node();
    Node peer = cluster.node();
    gone.close();
    byte[] deadSocket = Urls.contact(gone.url()).address("shm");
    Gate gate = cluster.node().gate(Urls.withAddress(peer, "shm", deadSocket));

    await(gate.send(TAG, new byte[1]).then(gate.flush()));

    assertThat(gate.driver()).isEqualTo("tcp");
    assertThat(gate.unusedDrivers().get("shm")).contains("nothing listens");
  }

  @Test
  void oneNodeServesPeersOnBothDriversAndSleepsAfterwards() {
    Node hub = cluster.node();
    Gate local = cluster.node().gate(hub.url());
    Gate remote = cluster.node("drivers=tcp").gate(hub.url());
    hub.receive(TAG).flatMap(ping -> ping.source().send(TAG, ping.bytes())).subscribe();

    await(Mono.when(echoed(local), echoed(remote)));

    assertThat(List.of(local.driver(), remote.driver())).containsExactly("shm", "tcp");
    FlowContract.assertFallsAsleep(hub);
    remote.close();
    awaitThat("the sleeper has noticed", () -> hub.counters().get("gates") == 1);
  }

  private static Mono<Void> echoed(Gate gate) {
    return Mono.when(
        gate.send(TAG, Payloads.stream(5_000, _ -> 100)),
        Payloads.expect(gate.receive(TAG), 5_000, _ -> 100));
  }

  private static CompletableFuture<Void> sendWithin(Node node, Gate gate, Phaser both) {
    Gate self = node.gate(node.url());
    CompletableFuture<Void> sent =
        self.receiveOne(TAG)
            .flatMap(
                _ -> {
                  both.arriveAndAwaitAdvance();
                  return gate.send(TAG, Payloads.stream(300, i -> i));
                })
            .toFuture();
    self.send(TAG, new byte[0]).subscribe();
    return sent;
  }
}
