package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Operators;

@Timeout(120)
class ReactorContractsTest {
  private final Pair pair = new Pair();
  private final Queue<Object> seen = new ConcurrentLinkedQueue<>();

  @AfterEach
  void close() {
    Hooks.resetOnErrorDropped();
    Hooks.resetOnNextDropped();
    pair.close();
  }

  @Test
  void signalsAfterTheEndOfASourceGoToTheDropHooks() {
    Hooks.onErrorDropped(seen::add);
    Hooks.onNextDropped(seen::add);
    byte[] element = {1};
    Exception error = new Exception("late");
    Publisher<byte[]> unruly =
        subscriber -> {
          Operators.complete(subscriber);
          subscriber.onNext(element);
          subscriber.onError(error);
        };
    pair.toB.send(1, unruly).block(PATIENCE);
    assertThat(seen).contains(element, error);
  }

  @Test
  void aFatalErrorReachesTheThreadsHandlerAndItsSubscriberButSparesTheEngine() {
    Error fatal = new LinkageError("thrown by the test");
    Flux<Object> failing = pair.toA.receive(1, _ -> throwAtHandler(fatal));
    pair.toB.send(1, Flux.just(1L, 2L), Pair.LONGS).block(PATIENCE);

    assertThat(failing.materialize().blockLast(PATIENCE).getThrowable()).isSameAs(fatal);
    assertThat(seen).containsExactly(fatal);
    assertThat(Pair.number(pair.toA.receiveOne(1).block(PATIENCE))).isEqualTo(2);
  }

  @Test
  void aFatalErrorInOneCloseSubscriberLeavesNoOtherWaiting() {
    Error fatal = new LinkageError("thrown by the test");
    pair.toB.onClose().doOnSuccess(_ -> throwAtHandler(fatal)).subscribe();
    CompletableFuture<Void> second = pair.toB.onClose().toFuture();
    pair.toB.close();
    assertThat(second).succeedsWithin(PATIENCE);
    assertThat(seen).containsExactly(fatal);
  }

  @Test
  void aValueThatIsDecodedForACancelledReceiveIsDiscarded() {
    AtomicReference<Subscription> subscription = new AtomicReference<>();
    Decoder<String> cancelling =
        _ -> {
          subscription.get().cancel();
          return "decoded";
        };
    pair.toA
        .receive(1, cancelling)
        .doOnSubscribe(subscription::set)
        .doOnDiscard(String.class, seen::add)
        .subscribe();
    pair.toB.send(1, new byte[1]).block(PATIENCE);
    eventually(() -> seen.contains("decoded"));
  }

  @Test
  void publishersAndSubscriptionsCanBeScanned() {
    List<Publisher<?>> publishers =
        List.of(
            pair.toB.send(1, new byte[100_000]),
            pair.toB.send(2, Flux.never()),
            pair.toB.receive(3),
            pair.toB.receiveOne(4),
            pair.a.listen("service"));
    for (Publisher<?> publisher : publishers) {
      assertThat(Scannable.from(publisher).scan(Scannable.Attr.RUN_STYLE))
          .isEqualTo(Scannable.Attr.RunStyle.ASYNC);
      assertThat(Scannable.from(publisher).stepName()).isNotEmpty();
      AtomicReference<Scannable> subscription = new AtomicReference<>();
      Disposable running =
          Flux.from(publisher).doOnSubscribe(s -> subscription.set(Scannable.from(s))).subscribe();
      assertThat(subscription.get().scan(Scannable.Attr.ACTUAL)).isNotNull();
      assertThat(subscription.get().scan(Scannable.Attr.CANCELLED)).isFalse();
      running.dispose();
      assertThat(subscription.get().scan(Scannable.Attr.CANCELLED)).isTrue();
    }
  }

  private Object throwAtHandler(Error fatal) {
    Thread.currentThread().setUncaughtExceptionHandler((_, thrown) -> seen.add(thrown));
    throw fatal;
  }
}
