package io.nm4j.integration.rdma;

import static io.nm4j.integration.rdma.EchoProcess.ECHO;
import static io.nm4j.integration.rdma.EchoProcess.GREETING;
import static io.nm4j.integration.rdma.Guest.PATIENCE;
import static io.nm4j.integration.rdma.Guest.counter;
import static io.nm4j.integration.rdma.Guest.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import reactor.core.publisher.Flux;

/**
 * This process on rxe0 and another on rxe1, which may lock only 8 MiB. A JVM takes long to start in
 * the guest, so the tests share that process, and the one that kills it comes last.
 */
@Tag("guest")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TwoProcessesTest {
  private static EchoProcess peer;

  @BeforeAll
  static void startPeer() throws Exception {
    peer = new EchoProcess("prlimit", "--memlock=8388608", "setpriv", "--bounding-set=-ipc_lock");
  }

  @AfterAll
  static void endPeer() throws Exception {
    peer.close();
  }

  @Test
  @Order(1)
  void messagesOfNoBytesTo64MebibytesArriveWithin8MebibytesOfLockedMemory() throws Exception {
    try (Node node = Node.open(Guest.on("rxe0"))) {
      Gate gate = node.gate(peer.open());

      echo(gate, 0, 1, 200, 256, 4095, 4096, 4097, 16_384, 16_385, 1 << 20, 64 << 20);

      assertThat(gate.driver()).isEqualTo("ibverbs");
      assertThat(counter(node, "ibverbs.datagrams.sent")).isPositive();
      assertThat(Long.parseLong(peer.ask("counter ibverbs.registered.bytes")))
          .isBetween(3L << 20, 4L << 20);
    }
  }

  @Test
  @Order(2)
  void dialsThatCrossEndInOneConnection() throws Exception {
    for (int round = 0; round < 3; round++) {
      try (Node node = Node.open(Guest.on("rxe0"))) {
        NodeUrl url = peer.open();
        Gate gate = node.gate(url);
        // With the path cut, both are certain to be dialling when it comes back.
        try (var _ = Guest.loss(100)) {
          peer.tell("greet " + node.url().encode());
          gate.send(GREETING, pattern(8)).subscribe();
          await().atMost(PATIENCE).until(() -> counter(node, "ibverbs.datagrams.resent") > 3);
        }

        assertThat(gate.receiveOne(GREETING).block(PATIENCE).bytes()).isEqualTo(pattern(8));
        assertThat(peer.answer()).isEqualTo("greeted");
        echo(gate, 0, 5000, 100_000);
        await().atMost(PATIENCE).until(() -> counter(node, "ibverbs.queue.pairs") == 1);
      }
    }
  }

  @Test
  @Order(3)
  void bothConnectAtOnceWhileAFifthOfThePacketsAreLost() throws Exception {
    try (Node node = Node.open(Guest.on("rxe0"))) {
      Gate gate = node.gate(peer.open());
      try (var _ = Guest.loss(20)) {
        peer.tell("greet " + node.url().encode());
        echo(gate, 0, 1, 1000);
        assertThat(gate.receiveOne(GREETING).block(PATIENCE).bytes()).isEqualTo(pattern(8));
        assertThat(peer.answer()).isEqualTo("greeted");
      }
      echo(gate, 16_385, 1 << 20);
    }
  }

  @Test
  @Order(4)
  void aStoppedPeerOutlivesTheTimeoutIdleOrFlooded() throws Exception {
    try (Node node = Node.open(Guest.on("rxe0").with("peer.timeout", "4s"))) {
      Gate gate = node.gate(peer.open());
      echo(gate, 8);
      Guest.sh("kill -STOP " + peer.pid());
      try {
        long probes = counter(node, "ibverbs.probes");
        await().atMost(PATIENCE).until(() -> counter(node, "ibverbs.probes") > probes + 6);
        // More packets than it has granted credits for, so that the rest wait here.
        Flux.range(0, 200).concatMap(_ -> gate.send(ECHO, pattern(8))).subscribe();
        assertThat(gate.onClose().toFuture()).failsWithin(Duration.ofSeconds(5));
      } finally {
        Guest.sh("kill -CONT " + peer.pid());
      }

      assertThat(gate.receive(ECHO).take(200).count().block(PATIENCE)).isEqualTo(200);
    }
  }

  @Test
  @Order(5)
  void tooLowALockedMemoryLimitIsNamedWithTheNeedAndTheRemedy() throws Exception {
    Guest.sh("prlimit --pid " + peer.pid() + " --memlock=65536:");
    try {
      assertThat(peer.ask("open drivers=ibverbs ib.device=rxe1"))
          .contains("failed", "rxe1", "limit is 64 KiB", "128 KiB", "ulimit -l");
    } finally {
      Guest.sh("prlimit --pid " + peer.pid() + " --memlock=8388608:");
    }
  }

  @Test
  @Order(6)
  void aSleepingReceiverLearnsThatItsPeerWasKilledAndSleepsAgain() throws Exception {
    try (Node node = Node.open(Guest.on("rxe0"))) {
      Gate gate = node.gate(peer.open());
      echo(gate, 8);
      gate.flush().block(PATIENCE);
      var waiting = gate.receiveOne(GREETING).toFuture();

      peer.kill();

      assertThatThrownBy(() -> waiting.get(10, TimeUnit.SECONDS))
          .hasCauseInstanceOf(PeerLostException.class);
      await().atMost(PATIENCE).until(() -> counter(node, "ibverbs.queue.pairs") == 0);
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                var before = node.counters();
                Flux.never().take(Duration.ofSeconds(1)).blockLast();
                return node.counters().equals(before);
              });
    }
  }

  private static void echo(Gate gate, int... lengths) {
    for (int length : lengths) {
      byte[] sent = pattern(length);
      gate.send(ECHO, sent).block(PATIENCE);
      byte[] back = gate.receiveOne(ECHO).block(PATIENCE).bytes();
      assertThat(Arrays.mismatch(sent, back)).as("the first bad byte of %d", length).isEqualTo(-1);
    }
  }
}
