package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nm4j.micrometer.NodeMetrics;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class MetricsTest {
  @Test
  void aStallShowsWhileItLastsAndStopsCountingWhenItEnds() {
    try (Pair pair = new Pair("tag.window", "32k")) {
      assertThat(pair.toB.counters()).containsEntry("credit.stalled.nanos", 0L);
      CompletableFuture<Void> sends =
          Flux.range(0, 40).flatMap(_ -> pair.toB.send(1, new byte[896])).then().toFuture();
      eventually(() -> pair.toB.counters().get("sends.pending") == 8);
      eventually(() -> pair.toA.counters().get("messages.waiting") == 32);
      long stalled = pair.toB.counters().get("credit.stalled.nanos");
      eventually(() -> pair.toB.counters().get("credit.stalled.nanos") > stalled + 5_000_000);

      pair.toA.receive(1).take(40).blockLast(PATIENCE);
      sends.join();
      long total = pair.toB.counters().get("credit.stalled.nanos");
      pair.toB.close();
      eventually(() -> pair.a.gates().isEmpty());
      assertThat(pair.a.counters())
          .containsEntry("credit.stalled.nanos", total)
          .containsEntry("sends.pending", 0L)
          .containsEntry("bytes.sent", 40 * 896L);
    }
  }

  @Test
  void metersFollowTheNodeWithoutTheirBinderBeingKept() {
    try (Pair pair = new Pair("drivers", "tcp")) {
      MeterRegistry registry = new SimpleMeterRegistry();
      new NodeMetrics(pair.b, Tags.of("node", "b")).bindTo(registry);
      System.gc();
      pair.toB.send(1, new byte[100]).repeat(2).then(pair.toB.flush()).block(PATIENCE);

      eventually(() -> registry.get("nm4j.bytes.received").functionCounter().count() == 300);
      assertThat(registry.get("nm4j.messages.waiting").tag("node", "b").gauge().value())
          .isEqualTo(3);
      assertThat(registry.get("nm4j.gates").tag("driver", "tcp").gauge().value()).isEqualTo(1);
      assertThat(pair.b.gates()).containsExactly(pair.toA);
      assertThat(registry.getMeters())
          .map(meter -> meter.getId().getName().substring("nm4j.".length()))
          .map(name -> name.equals("credit.stalled") ? name + ".nanos" : name)
          .map(name -> name.replace(".time", ".nanos"))
          .contains("healthy", "rails", "rails.lost")
          .filteredOn(name -> !name.equals("healthy") && !name.startsWith("rails"))
          .isSubsetOf(pair.b.counters().keySet());
      assertThat(registry.get("nm4j.healthy").gauge().value()).isEqualTo(1);
      assertThat(registry.get("nm4j.events.connected").functionCounter().count()).isEqualTo(1);
    }
  }

  @Test
  void metersAreRemovedWithTheirBinderOrTheirNode() {
    MeterRegistry registry = new SimpleMeterRegistry();
    var unrelated = registry.counter("unrelated");
    try (Pair pair = new Pair("drivers", "tcp")) {
      NodeMetrics metrics = new NodeMetrics(pair.a);
      metrics.bindTo(registry);
      metrics.close();
      assertThat(registry.getMeters()).containsExactly(unrelated);
      metrics.bindTo(registry);
      assertThat(registry.get("nm4j.healthy").gauge().value()).isEqualTo(1);
    }
    eventually(() -> registry.getMeters().size() == 1);
  }

  @Test
  void aNewNodeTakesOverTheMetersOfOneThatIsStillOpen() {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (Pair old = new Pair("drivers", "tcp");
        Pair fresh = new Pair("drivers", "tcp")) {
      NodeMetrics replaced = new NodeMetrics(old.a);
      replaced.bindTo(registry);
      new NodeMetrics(fresh.a).bindTo(registry);
      replaced.close();
      fresh.toB.send(1, new byte[100]).block(PATIENCE);
      eventually(() -> registry.get("nm4j.bytes.sent").functionCounter().count() == 100);
    }
  }
}
