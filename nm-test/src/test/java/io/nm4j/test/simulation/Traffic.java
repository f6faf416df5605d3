package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Message;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;

/** Checked messages between simulated nodes. */
final class Traffic {
  static {
    ExpectedWarnings.hide();
  }

  static final long TAG = 1;

  /** Past the default {@code peer.timeout}. */
  static final Duration LONG = Duration.ofSeconds(11);

  private Traffic() {}

  static byte[] bytes(int index, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(index).nextBytes(bytes);
    return bytes;
  }

  /** Sends a message of each length, and completes when all have arrived whole and in order. */
  static CompletableFuture<Void> start(SimulatedNode from, SimulatedNode to, int... lengths) {
    Gate out = from.gate(to);
    Flux<Void> sends =
        Flux.range(0, lengths.length)
            .flatMap(i -> out.send(TAG, bytes(i, lengths[i])), Integer.MAX_VALUE);
    Flux<Boolean> checks =
        to.node
            .receive(TAG)
            .take(lengths.length)
            .map(Message::bytes)
            .index((i, got) -> Arrays.equals(got, bytes(i.intValue(), lengths[i.intValue()])))
            .doOnNext(intact -> assertThat(intact).as("a message is intact").isTrue());
    return Flux.merge(sends, checks).then().toFuture();
  }

  /** Sends both ways at once. */
  static void exchange(Cluster cluster, SimulatedNode one, SimulatedNode two, int... lengths) {
    finish(cluster, List.of(start(one, two, lengths), start(two, one, lengths)));
  }

  static void send(Cluster cluster, SimulatedNode from, SimulatedNode to, int... lengths) {
    finish(cluster, List.of(start(from, to, lengths)));
  }

  static void finish(Cluster cluster, List<? extends CompletableFuture<?>> operations) {
    var all = CompletableFuture.allOf(operations.toArray(CompletableFuture[]::new));
    cluster.await(LONG, all::isDone);
    all.join();
  }

  /** What an operation fails with, which it must within {@code peer.timeout}. */
  static Throwable failure(Cluster cluster, CompletableFuture<?> operation) {
    cluster.await(Duration.ofMillis(10_001), operation::isDone);
    return operation.exceptionNow();
  }

  /** A lone send, for a peer that may not be reachable. */
  static CompletableFuture<Void> greet(SimulatedNode from, SimulatedNode to) {
    return from.gate(to).send(TAG, new byte[8]).toFuture();
  }
}
