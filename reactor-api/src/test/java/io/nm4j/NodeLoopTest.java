package io.nm4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;

class NodeLoopTest {
  private static final Duration LONG = Duration.ofSeconds(60);
  private static final NodeConfig TCP = NodeConfig.defaults().with("drivers", "tcp");

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "auto"})
  void theOwnerRunsEveryCallback(String drivers) {
    NodeConfig config = NodeConfig.defaults().with("drivers", drivers);
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    try (NodeLoop loop = NodeLoop.open(config);
        Node peer = Node.open(config)) {
      loop.node()
          .receive(1)
          .doOnNext(_ -> threads.add(Thread.currentThread()))
          .concatMap(message -> message.source().send(2, message.bytes()))
          .subscribe();
      Gate gate = peer.gate(loop.node().url());
      List<Integer> sizes = List.of(0, 100, 1 << 20, 5);
      var echoes =
          gate.receive(2).take(4).map(echo -> echo.bytes().length).collectList().toFuture();
      var _ = echoes.whenComplete((_, _) -> loop.wakeUp());
      gate.send(1, Flux.fromIterable(sizes).map(byte[]::new)).subscribe();

      while (!echoes.isDone()) {
        loop.poll(LONG);
      }

      assertThat(echoes.join()).isEqualTo(sizes);
      assertThat(threads).containsExactly(Thread.currentThread());
      loop.close();
      assertThat(gate.onClose().toFuture()).succeedsWithin(LONG);
    }
  }

  @Test
  void anotherThreadBlocksOnTheNodeWhileTheOwnerSleeps() {
    try (NodeLoop loop = NodeLoop.open(TCP)) {
      Gate self = loop.node().gate(loop.node().url());
      var received =
          CompletableFuture.supplyAsync(
              () -> {
                self.send(1, new byte[] {7}).block(LONG);
                return self.receiveOne(1).block(LONG).bytes();
              });
      var _ = received.whenComplete((_, _) -> loop.wakeUp());

      while (!received.isDone()) {
        loop.poll(LONG);
      }

      assertThat(received.join()).containsExactly(7);
    }
  }

  @Test
  void aWaitEndsAtItsLimitOrAnInterrupt() {
    try (NodeLoop loop = NodeLoop.open(NodeConfig.defaults())) {
      while (loop.poll(Duration.ofMillis(5))) {
        assertThat(loop.node().gates()).isEmpty();
      }
      Thread.currentThread().interrupt();

      assertThat(loop.poll(Duration.ofDays(1))).isFalse();
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void onlyTheOwnerPollsAndItCannotBlock() {
    try (NodeLoop loop = NodeLoop.open(TCP)) {
      loop.poll();

      assertThatThrownBy(() -> CompletableFuture.runAsync(loop::poll).join())
          .hasMessageContaining("which polled it first");
      assertThatThrownBy(() -> loop.node().receiveOne(1).block())
          .hasMessageContaining("block() is not supported");
    }
  }

  @Test
  void aCallbackCannotPoll() {
    try (NodeLoop loop = NodeLoop.open(TCP)) {
      Gate self = loop.node().gate(loop.node().url());
      var polled = self.receiveOne(1).map(_ -> loop.poll()).toFuture();
      self.send(1, new byte[1]).subscribe();

      while (!polled.isDone()) {
        loop.poll(LONG);
      }

      assertThatThrownBy(polled::join).hasMessageContaining("a callback cannot poll");
    }
  }
}
