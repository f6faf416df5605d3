package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster.Pair;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Back-pressure stops only its own stream, and a node sleeps without missing anything. */
public interface FlowContract extends Contract {
  @Test
  @Tag("full") // It waits for seconds, so a plain build runs it on one driver only.
  default void aBurstStraightAfterConnectingSurvivesAConsumerThatBlocksPastTheTimeout() {
    int count = cluster().scaled(50_000);
    Pair pair = cluster().unconnectedPair("peer.timeout=4s");
    Flux<Message> slow =
        pair.toA()
            .receive(TAG)
            .index(
                (index, message) -> {
                  if (index == 10) {
                    Cluster.pause(Duration.ofSeconds(5));
                  }
                  return message;
                });

    await(
        Mono.when(
            pair.toB().send(TAG, Payloads.stream(count, _ -> 256)),
            Payloads.expect(slow, count, _ -> 256)));
  }

  @Test
  default void aFloodWithoutDemandHoldsUpNoOtherTagOrPeerOrNewcomer() {
    int count = 4_000;
    Pair pair = cluster().pair("tag.window=64k");
    Node hub = pair.b();
    hub.receive(OTHER_TAG)
        .flatMap(message -> message.source().send(OTHER_TAG, message.bytes()))
        .subscribe();
    AtomicLong produced = new AtomicLong();
    Flux<byte[]> flood = Payloads.stream(count, _ -> 1000).doOnNext(_ -> produced.addAndGet(1));
    CompletableFuture<Void> flooding = pair.toB().send(TAG, flood).toFuture();
    awaitThat("the flood has begun", () -> produced.get() > 32);

    pingPong(cluster().node().gate(hub.url()), cluster().scaled(500));
    pingPong(cluster().node().gate(hub.url()), 1);
    pingPong(pair.toB(), cluster().scaled(500));

    assertThat(produced).hasValueLessThan(count / 2);
    assertThat(flooding).isNotDone();
    await(Payloads.expect(pair.toA().receive(TAG), count, _ -> 1000));
    await(Mono.fromFuture(flooding));
  }

  @Test
  default void floodsInBothDirectionsFinishWithTheSmallestPools() {
    int count = cluster().scaled(3_000);
    IntUnaryOperator sizes = i -> i % 100 == 99 ? 300_000 : i * 131 % 17_000;
    Pair pair = cluster().pair(smallestPools());

    await(
        Flux.range(0, 3)
            .flatMap(
                tag ->
                    Mono.when(
                        pair.toB().send(tag, Payloads.stream(count, sizes)),
                        pair.toA().send(tag, Payloads.stream(count, sizes)),
                        Payloads.expect(pair.toA().receive(tag), count, sizes),
                        Payloads.expect(pair.toB().receive(tag), count, sizes)))
            .then());
  }

  @Test
  default void aWantedMessagePassesUnwantedOnesThatUsedUpTheBudget() {
    Pair pair = cluster().pair(smallestPools());
    int tags = 100;
    CompletableFuture<Void> unwanted =
        Flux.range(100, tags)
            .flatMap(tag -> pair.toB().send(tag, Payloads.of(0, 4000)))
            .then()
            .toFuture();

    await(
        Mono.when(
            pair.toB().send(TAG, Payloads.stream(50, _ -> 4000)),
            Payloads.expect(pair.toA().receive(TAG), 50, _ -> 4000)));

    assertThat(unwanted).isNotDone();
    for (int tag = 100 + tags - 1; tag >= 100; tag--) {
      await(Payloads.expect(pair.toA().receive(tag), 1, _ -> 4000));
    }
    await(Mono.fromFuture(unwanted));
  }

  @Test
  default void aMessageThatLandsAsItsReceiverFallsAsleepIsDelivered() {
    for (String spin : List.of("spin=0", "spin=20us")) {
      Pair pair = cluster().pair(spin);
      SplittableRandom random = new SplittableRandom(2);
      pair.toB().receive(TAG).concatMap(ping -> pair.toB().send(TAG, ping.bytes())).subscribe();
      long sleeps = sleeps(pair.a());

      for (int i = 0; i < cluster().scaled(2_000); i++) {
        long until = System.nanoTime() + random.nextInt(60_000);
        while (System.nanoTime() < until) {
          Thread.onSpinWait();
        }
        await(pair.toA().send(TAG, Payloads.of(i, 8)));
        assertThat(await(pair.toA().receiveOne(TAG)).bytes()).isEqualTo(Payloads.of(i, 8));
      }

      awaitThat("the echo has slept", () -> sleeps(pair.a()) > sleeps);
    }
  }

  @Test
  default void aMillionSendsFromOutsideNeverBlockTheirThread() {
    int count = cluster().scaled(1_000_000);
    int batch = Math.min(count, 50_000);
    Pair pair = cluster().pair("spin=0");
    AtomicLong received = new AtomicLong();
    pair.toA().receive(TAG, view -> view.length()).subscribe(_ -> received.incrementAndGet());
    byte[] message = new byte[8];

    for (int sent = 1; sent <= count; sent++) {
      pair.toB().send(TAG, message).subscribe();
      if (sent % batch == 0 || sent == count) {
        int soFar = sent;
        awaitThat("the batch has arrived", () -> received.get() == soFar);
      }
    }
  }

  @Test
  default void anIdleNodeStaysAsleep() {
    Pair pair = cluster().pair();
    pair.toA().receive(TAG).subscribe();
    assertFallsAsleep(pair.a());
    assertFallsAsleep(pair.b());
  }

  /** The settings that leave the least room for messages in flight. */
  default String[] smallestPools() {
    return new String[] {"tag.window=32k", "gate.budget=32k", "shm.ring=64k"};
  }

  /** Waits for a quarter of a second that a node's thread spends in one single sleep. */
  static void assertFallsAsleep(Node node) {
    awaitThat(
        "the node sleeps undisturbed",
        () -> {
          long before = sleeps(node);
          Cluster.pause(Duration.ofMillis(250));
          return sleeps(node) == before && node.counters().get("progress.wakeups") == before - 1;
        });
  }

  private static long sleeps(Node node) {
    return node.counters().get("progress.sleeps");
  }

  private static void pingPong(Gate gate, int rounds) {
    for (int i = 0; i < rounds; i++) {
      await(gate.send(OTHER_TAG, Payloads.of(i, 16)));
      assertThat(await(gate.receiveOne(OTHER_TAG)).bytes()).isEqualTo(Payloads.of(i, 16));
    }
  }
}
