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
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What holds while a caller of {@code block()} drives the engine. */
public interface BlockingContract extends Contract {
  long PUBLISHED = 20;
  long SUBSCRIBED = 21;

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
    // Each request lets the publisher move, and brings the subscriber a message.
    pair.toA()
        .receive(TAG)
        .index()
        .concatMap(
            request ->
                Mono.when(
                        pair.toA().receiveOne(PUBLISHED),
                        pair.toA().send(SUBSCRIBED, new byte[size(request.getT1().intValue())]))
                    .then(pair.toA().send(OTHER_TAG, new byte[1])))
        .onErrorComplete()
        .subscribe();
    long loans = node.counters().get("progress.loans");

    // A caller that finds the engine busy parks, and on a slow machine every caller of a round may.
    awaitThat(
        "a caller has driven the engine",
        () -> {
          callBesideOthers(pair, () -> threads.add(Thread.currentThread().getName()));
          return node.counters().get("progress.loans") > loans;
        });

    assertThat(threads).containsExactly("nm4j-" + LogCapture.id(node));
  }

  /** Makes blocking calls while a subscriber and a publisher of the same node run the callback. */
  private void callBesideOthers(Pair pair, Runnable callback) {
    int count = cluster().scaled(2000);
    Flux<?> subscriber =
        pair.a()
            .receive(
                SUBSCRIBED,
                view -> {
                  callback.run();
                  return view.length();
                });
    Flux<byte[]> publisher =
        Payloads.stream(count, BlockingContract::size).doOnNext(_ -> callback.run());
    CompletableFuture<Void> others =
        Mono.when(
                subscriber.take(count),
                pair.toB().send(PUBLISHED, publisher).doOnSuccess(_ -> callback.run()))
            .toFuture();

    for (int i = 0; i < count; i++) {
      await(pair.toB().send(TAG, new byte[1]));
      await(pair.toB().receiveOne(OTHER_TAG));
    }

    await(Mono.fromFuture(others));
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
