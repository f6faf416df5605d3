package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.spi.GateEvent;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;

class NodeMonitorTest {
  @Test
  void aSubscriberWithoutDemandGetsTheLatestEventsAndACountOfTheRest() {
    try (Pair pair = new Pair("drivers", "tcp")) {
      NodeEventFlux flux = (NodeEventFlux) pair.a.events();
      List<NodeEvent> events = new CopyOnWriteArrayList<>();
      Set<String> threads = ConcurrentHashMap.newKeySet();
      var slow =
          new BaseSubscriber<NodeEvent>() {
            @Override
            protected void hookOnSubscribe(Subscription subscription) {}

            @Override
            protected void hookOnNext(NodeEvent event) {
              threads.add(Thread.currentThread().getName());
              events.add(event);
            }
          };
      flux.subscribe(slow);
      Runnable burst =
          () -> {
            for (int i = 0; i < NodeEventFlux.BACKLOG + 5; i++) {
              flux.publish(new GateEvent(GateEvent.Kind.LOST, "", "", "", "number " + i));
            }
          };
      CompletableFuture.runAsync(burst, pair.a.engine().executor()::submit).join();
      assertThat(events).isEmpty();

      slow.requestUnbounded();
      eventually(() -> events.size() == NodeEventFlux.BACKLOG);
      assertThat(events.getFirst().reason()).isEqualTo("number 5");
      assertThat(events.subList(0, 2)).map(NodeEvent::missed).containsExactly(5L, 0L);
      assertThat(threads).singleElement().asString().startsWith("nm4j-");
    }
  }

  @Test
  void aClosedNodeHasNoEventsAndNoStatus() {
    Node node = Node.open(NodeConfig.defaults().with("drivers", "tcp"));
    node.close();
    assertThat(node.events().collectList().block(PATIENCE)).isEmpty();
    assertThatThrownBy(() -> node.status().block(PATIENCE)).isInstanceOf(GateClosedException.class);
  }

  @Test
  void theStatusNamesWhatWaits() {
    try (Pair pair = new Pair("drivers", "tcp")) {
      pair.toB.send(7, new byte[100]).then(pair.toB.flush()).block(PATIENCE);
      pair.b.receive(8).subscribe();

      NodeStatus status = pair.b.status().block(PATIENCE);

      assertThat(status.stalledGateCount()).isEqualTo(1);
      assertThat(status.receives()).containsExactly(new NodeStatus.Receive("user", 8, -1, true, 1));
      NodeStatus.GateStatus gate = status.gates().getFirst();
      assertThat(gate.driver()).isEqualTo("tcp");
      assertThat(gate.stalls())
          .containsExactly(new NodeStatus.Stall("user", 7, "no_receive", false, 1, 100));
      assertThatThrownBy(() -> gate.counters().clear())
          .isInstanceOf(UnsupportedOperationException.class);
    }
  }

  @Test
  void aHeartbeatTimeoutThatIsTooShortIsRefused() {
    assertThatThrownBy(() -> Node.open(NodeConfig.defaults().with("heartbeat.timeout", "5ms")))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("heartbeat.timeout", "100 ms");
  }
}
