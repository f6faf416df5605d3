package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.eventually;
import static io.nm4j.Pair.number;
import static io.nm4j.ServiceTest.awaitNothingLeft;
import static io.nm4j.ServiceTest.connect;
import static io.nm4j.ServiceTest.echo;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ManyConnectionsTest {
  @Test
  void tenThousandShareOneGateAndThoseThatNobodyReadsDelayNoOther() {
    try (Pair pair = new Pair("gate.budget", "1 MiB")) {
      echo(pair.b);
      pair.b.listen("deaf").subscribe();
      List<Connection> live = open(pair, "echo", 10_000);
      assertThat(pair.toB.counters()).containsEntry("connections.open", 10_000L);
      List<Connection> unread = open(pair, "deaf", 100);

      flood(unread.getFirst());
      eventually(() -> pair.toB.counters().get("credit.stalls") > 0);
      assertThat(exchangeOnEach(live)).isEqualTo(10_000);

      // Together they use up the gate's budget, so that everything else moves by spare offers.
      unread.forEach(ManyConnectionsTest::flood);
      eventually(() -> pair.toA.counters().get("messages.waiting") == (1 << 20) / (64 + 128));
      assertThat(exchangeOnEach(live)).isEqualTo(10_000);
      assertThat(pair.toB.counters().get("rendezvous.spare")).isPositive();
      try (Connection late = connect(pair, "echo")) {
        assertThat(exchangeOnEach(List.of(late))).isEqualTo(1);
      }

      Flux.fromIterable(live)
          .concatWith(Flux.fromIterable(unread))
          .publishOn(Schedulers.single())
          .doOnNext(Connection::close)
          .blockLast(PATIENCE);
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  @Tag("full")
  void aHundredThousandConnectsAndClosesLeaveNothingBehind() {
    try (Pair pair = new Pair()) {
      echo(pair.b);
      pair.b.listen("deaf").subscribe();
      churn(pair, 3_000);
      Footprint before = Footprint.now();
      churn(pair, 100_000);
      Footprint after = Footprint.now();

      // A leak of one small object for each connection would be over 1.6 MB.
      assertThat(after.heap - before.heap).isLessThan(1_000_000);
      assertThat(after.offHeap).isLessThanOrEqualTo(before.offHeap);
      assertThat(after.descriptors).isLessThanOrEqualTo(before.descriptors);
    }
  }

  /** Ends connections in three ways: in order, with an answer unread, and with nothing read. */
  private static void churn(Pair pair, int count) {
    Flux.range(0, count)
        .flatMap(
            i ->
                pair.a
                    .connect(pair.b.url(), i % 3 == 0 ? "deaf" : "echo")
                    .flatMap(
                        c ->
                            c.send(number(i))
                                .then(
                                    i % 3 == 1
                                        ? Mono.defer(c::closeOutbound).thenMany(c.inbound()).then()
                                        : Mono.fromRunnable(c::close))
                                .then(c.onClose())),
            64)
        .blockLast(PATIENCE);
    awaitNothingLeft(pair.a, pair.b);
    pair.toB.flush().then(pair.toA.flush()).block(PATIENCE);
  }

  private static List<Connection> open(Pair pair, String service, int count) {
    return Flux.range(0, count)
        .flatMap(_ -> pair.a.connect(pair.b.url(), service), count)
        .collectList()
        .block(PATIENCE);
  }

  private static void flood(Connection connection) {
    connection.send(Flux.just(new byte[64]).repeat()).onErrorComplete().subscribe();
  }

  private static long exchangeOnEach(List<Connection> connections) {
    return Flux.fromIterable(connections)
        .index()
        .flatMap(
            each ->
                each.getT2()
                    .send(number(each.getT1()))
                    .then(each.getT2().inbound().next())
                    .filter(answer -> number(answer) == each.getT1()))
        .count()
        .block(PATIENCE);
  }

  private record Footprint(long heap, long offHeap, long descriptors) {
    static Footprint now() {
      long heap = Long.MAX_VALUE;
      for (int i = 0; i < 3; i++) {
        System.gc();
        heap = Math.min(heap, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
      }
      return new Footprint(
          heap,
          ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
              .mapToLong(BufferPoolMXBean::getMemoryUsed)
              .sum(),
          ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
              ? unix.getOpenFileDescriptorCount()
              : 0);
    }
  }
}
