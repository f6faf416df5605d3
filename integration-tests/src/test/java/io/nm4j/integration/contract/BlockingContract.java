package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster.Pair;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** What holds while a caller of {@code block()} drives the engine. */
public interface BlockingContract extends Contract {
  @Test
  default void anInterruptEndsACallThatSleepsOnTheDriversAndLosesNothing() {
    Pair pair = cluster().pair();
    int asleep = 0;
    // A caller that finds the engine busy parks instead, and is interrupted there.
    for (int round = 0; asleep < 3; round++) {
      assertThat(round).as("rounds until callers have slept on the drivers").isLessThan(500);
      CompletableFuture<Throwable> outcome = new CompletableFuture<>();
      Thread caller =
          Thread.ofPlatform()
              .start(
                  () -> {
                    try {
                      await(pair.toA().receiveOne(TAG));
                    } catch (RuntimeException e) {
                      outcome.complete(Thread.interrupted() ? e.getCause() : e);
                    }
                  });
      awaitThat(
          "the caller waits",
          () -> isIn(caller, "DescriptorPoller", "sleep") || isIn(caller, "Subscriber", "await"));
      asleep += isIn(caller, "DescriptorPoller", "sleep") ? 1 : 0;

      caller.interrupt();

      assertThat(await(Mono.fromFuture(outcome))).isInstanceOf(InterruptedException.class);
      await(pair.toB().send(TAG, Payloads.of(round, 8)));
      assertThat(await(pair.toA().receiveOne(TAG)).bytes()).isEqualTo(Payloads.of(round, 8));
    }
  }

  @Test
  default void otherSubscribersAndPublishersRunOnlyOnTheProgressThread() {
    Pair pair = cluster().pair("tag.window=32k");
    Node node = pair.a();
    Set<String> threads = ConcurrentHashMap.newKeySet();
    Runnable note = () -> threads.add(Thread.currentThread().getName());
    int count = cluster().scaled(2000);
    long published = 20;
    long subscribed = 21;
    CompletableFuture<Void> others =
        Mono.when(
                node.receive(subscribed, view -> threads.add(Thread.currentThread().getName()))
                    .take(count)
                    .then(),
                pair.toB()
                    .send(
                        published,
                        Payloads.stream(count, BlockingContract::size).doOnNext(_ -> note.run()))
                    .doOnSuccess(_ -> note.run()))
            .toFuture();
    // Each request lets the publisher move, and brings the subscriber a message.
    pair.toA()
        .receive(TAG)
        .index()
        .concatMap(
            request ->
                Mono.when(
                        pair.toA().receiveOne(published),
                        pair.toA().send(subscribed, new byte[size(request.getT1().intValue())]))
                    .then(pair.toA().send(OTHER_TAG, new byte[1])))
        .onErrorComplete()
        .subscribe();
    long loans = node.counters().get("progress.loans");

    for (int i = 0; i < count; i++) {
      await(pair.toB().send(TAG, new byte[1]));
      await(pair.toB().receiveOne(OTHER_TAG));
    }

    await(Mono.fromFuture(others));
    assertThat(node.counters().get("progress.loans")).isGreaterThan(loans);
    assertThat(threads).containsExactly("nm4j-" + LogCapture.id(node));
  }

  private static int size(int number) {
    return number % 5 == 0 ? 20_000 : 8_000;
  }

  private static boolean isIn(Thread thread, String type, String method) {
    return Arrays.stream(thread.getStackTrace())
        .anyMatch(
            frame -> frame.getClassName().endsWith(type) && frame.getMethodName().equals(method));
  }
}
