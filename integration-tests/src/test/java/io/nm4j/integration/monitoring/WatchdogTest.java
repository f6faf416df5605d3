package io.nm4j.integration.monitoring;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeHealth.State;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.integration.contract.BlockedEngine;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.LogCapture;
import io.nm4j.integration.contract.PeerJvm;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  private final Cluster cluster =
      new Cluster(_ -> Map.of("drivers", "tcp", "watchdog.threshold", "400ms"), 1);
  private final LogCapture log = new LogCapture();

  @AfterEach
  void close() {
    cluster.close();
    log.close();
  }

  @Test
  void aBlockedCallbackIsLoggedWithItsStackEvenAfterAnInterrupt() {
    Node node = cluster.node();
    assertThat(watchdogThreads()).singleElement().returns(null, Thread::getContextClassLoader);
    watchdogThreads().forEach(Thread::interrupt);
    try (var _ = new BlockedEngine(node)) {
      awaitThat("the stack", () -> hasLoggedFrame(node, "BlockedEngine.hold"));
      assertThat(node.health().state()).isEqualTo(State.BLOCKED);
      assertThat(node.counters().get("progress.blocked")).isPositive();
    }
    awaitThat("the resumption", () -> log.lines(node).getLast().contains("runs again"));
    awaitThat("health", () -> node.health().isHealthy());
    node.close();
    assertThat(node.health().state()).isEqualTo(State.CLOSED);
    awaitThat("the thread's end", () -> watchdogThreads().isEmpty());
  }

  @Test
  void aCallerThatDrivesTheEngineIsWatchedToo() {
    Node node = cluster.node();
    var caller = NodeAccess.engine(node).callerProgress();
    awaitThat("a loan", caller::borrow);
    try {
      awaitThat("the stack", () -> hasLoggedFrame(node, "aCallerThatDrivesTheEngineIsWatchedToo"));
    } finally {
      caller.giveBack();
    }
  }

  @Test
  void aNodeThatWaitsForAMessageIsNotBlocked() {
    Node node = cluster.node();
    Gate self = node.gate(node.url());
    await(self.send(1, new byte[1]).then(self.receiveOne(1)));
    awaitThat("health", () -> node.health().isHealthy());
    long before = node.counters().get("progress.blocked");
    await(self.receiveOne(1, Duration.ofSeconds(1)).onErrorComplete());
    Cluster.pause(Duration.ofSeconds(1));
    assertThat(node.counters()).containsEntry("progress.blocked", before);
  }

  @Test
  @Tag("full")
  void aStoppedProcessBlamesNoCallback() throws Exception {
    PeerJvm peer = cluster.peer("spin=1h", "watchdog.threshold=2s");
    peer.url();
    peer.stop();
    Cluster.pause(Duration.ofSeconds(3));
    peer.resume();
    assertThat(peer.finish()).noneMatch(line -> line.contains("blocked"));
  }

  @Test
  void anEngineThatHasDiedFailsItsHealthAndItsEvents() {
    Node node = cluster.node();
    CompletableFuture<Void> events = node.events().then().toFuture();
    NodeAccess.engine(node)
        .executor()
        .submit(
            () -> {
              throw new IllegalStateException("a fault made by the test");
            });
    assertThat(events).failsWithin(Cluster.PATIENCE).withThrowableOfType(ExecutionException.class);
    assertThat(node.health().state()).isEqualTo(State.FAILED);
  }

  private boolean hasLoggedFrame(Node node, String frame) {
    return log.records(node).stream()
        .filter(record -> record.getThrown() != null)
        .anyMatch(record -> Arrays.toString(record.getThrown().getStackTrace()).contains(frame));
  }

  private static List<Thread> watchdogThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("nm4j-watchdog"))
        .toList();
  }
}
