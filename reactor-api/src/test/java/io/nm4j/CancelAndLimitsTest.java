package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.eventually;
import static io.nm4j.Pair.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

class CancelAndLimitsTest {
  @AutoClose final Pair pair = new Pair("send.limit", "4", "message.limit", "1 MiB");

  @Test
  void receivesThatTimeOutAsMessagesArriveLoseNone() {
    Flux<Long> trickle = Flux.range(0, 2000).map(Long::valueOf).publishOn(Schedulers.parallel(), 1);
    pair.toB.send(1, trickle, Codec.LONG).subscribe();

    List<Long> got = new ArrayList<>();
    for (int round = 0; got.size() < 2000; round++) {
      Duration brief = Duration.ofNanos(round % 50 * 1000L);
      try {
        got.add(
            number(
                round % 2 == 0
                    ? pair.toA.receiveOne(1).block(brief)
                    : pair.toA.receiveOne(1, brief).block()));
      } catch (RuntimeException e) {
        assertThat(e).hasCauseInstanceOf(TimeoutException.class);
      }
    }

    assertThat(got).isEqualTo(LongStream.range(0, 2000).boxed().toList());
  }

  @Test
  void aCancelledSendThatWasWaitingNeverArrives() {
    Disposable large = pair.toB.send(1, bytes(100_000, 1)).subscribe();
    Disposable small = pair.toB.send(1, number(1)).subscribe();
    pair.toA.probe(1).block(PATIENCE);

    small.dispose();
    large.dispose();
    pair.toB.send(1, number(2)).then(pair.toB.flush()).block(PATIENCE);

    assertThat(number(pair.toA.receiveOne(1).block(PATIENCE))).isEqualTo(2);
  }

  @Test
  void aPublisherIsHeldBackByItsReceiverAndCancelledWithItsSend() {
    AtomicLong produced = new AtomicLong();
    AtomicBoolean cancelled = new AtomicBoolean();
    Flux<byte[]> endless = Mono.fromSupplier(() -> number(produced.getAndIncrement())).repeat();

    Disposable send = pair.toB.send(1, endless.doOnCancel(() -> cancelled.set(true))).subscribe();
    eventually(() -> pair.toB.counters().get("credit.stalls") > 0);
    pair.toB.flush().block(PATIENCE);
    send.dispose();

    assertThat(produced.get()).isLessThan(512 * 1024 / 136 + 300);
    assertThat(cancelled).isTrue();
  }

  @Test
  void aPublisherOnAnotherThreadIsAskedForFewLargeElements() {
    AtomicLong requested = new AtomicLong();
    Flux<byte[]> large =
        Mono.just(new byte[1 << 20])
            .repeat()
            .subscribeOn(Schedulers.parallel())
            .doOnRequest(requested::addAndGet);
    pair.toB.send(1, large).subscribe(null, _ -> {});

    pair.toA.receive(1).take(10).blockLast(PATIENCE);
    pair.toA.probe(1).block(PATIENCE);

    assertThat(requested.get()).isLessThanOrEqualTo(12);
  }

  @Test
  void aSendThatIsRetriedForEverOnAnEndedGateHoldsUpNothingElse() {
    Disposable retrying = pair.toB.send(1, new byte[20_000]).retry().subscribe();
    pair.toA.probe(1).block(PATIENCE);
    var elsewhere = pair.a.receiveOne(2).toFuture();

    pair.b.close();
    try (Node third = Node.open()) {
      third.gate(pair.a.url()).send(2, number(5)).block(PATIENCE);
      assertThat(number(elsewhere.join())).isEqualTo(5);
    } finally {
      retrying.dispose();
    }
  }

  @Test
  void aSubscriberThatReconnectsOnItsErrorGetsANewGate() {
    var retried =
        Mono.defer(() -> pair.a.gate(pair.b.url()).send(1, new byte[20_000])).retry(1).toFuture();
    pair.toA.probe(1).block(PATIENCE);

    pair.toA.close();

    assertThat(pair.b.receiveOne(1).block(PATIENCE).source()).isNotSameAs(pair.toA);
    retried.join();
  }

  @Test
  void aBufferThatACallbackAllocatesSendsAndClosesArrives() {
    pair.toA
        .receiveOne(1)
        .subscribe(
            _ -> {
              try (RegisteredBuffer buffer = pair.b.allocate(50_000)) {
                pair.toA.send(2, buffer.segment().fill((byte) 3)).subscribe();
              }
            });

    Message reply = pair.toB.send(1, number(0)).then(pair.toB.receiveOne(2)).block(PATIENCE);

    assertThat(reply.bytes()).hasSize(50_000).containsOnly(3);
  }

  @Test
  void aPublishersErrorFailsItsSendAfterItsMessages() {
    RuntimeException boom = new RuntimeException("boom");

    StepVerifier.create(pair.toB.send(1, Flux.just(number(1)).concatWith(Mono.error(boom))))
        .expectErrorMatches(boom::equals)
        .verify(PATIENCE);

    assertThat(number(pair.toA.receiveOne(1).block(PATIENCE))).isEqualTo(1);
  }

  @Test
  void aPublisherWhoseLastMessageMakesThePeerCloseStillCompletes() {
    Flux<byte[]> one =
        Flux.generate(
            () -> 0,
            (count, sink) -> {
              if (count == 0) {
                sink.next(new byte[100_000]);
              } else {
                sink.complete();
              }
              return count + 1;
            });
    pair.toA.receiveOne(1).subscribe(_ -> pair.toA.close());

    StepVerifier.create(pair.toB.send(1, one)).expectComplete().verify(PATIENCE);
  }

  @Test
  void aSendPastTheLimitFailsByNameAndTheOthersGoOn() {
    var pending =
        Flux.range(0, 4).flatMap(i -> pair.toB.send(1, bytes(20_000, i))).then().toFuture();

    assertThatThrownBy(() -> pair.toB.send(1, new byte[1]).block(PATIENCE))
        .isInstanceOf(LimitExceededException.class)
        .hasMessageContaining("send.limit");

    assertThat(pair.toA.receive(1).take(4).count().block(PATIENCE)).isEqualTo(4);
    pending.join();
  }

  @Test
  void aMessagePastTheHeapLimitFailsItsSendAndOneAtTheLimitArrives() {
    var next = pair.toA.receiveOne(1).toFuture();

    assertThatThrownBy(() -> pair.toB.send(1, new byte[(1 << 20) + 1]).block(PATIENCE))
        .isInstanceOf(LimitExceededException.class)
        .hasMessageContainingAll("message.limit", "1 MiB");
    pair.toB.send(1, new byte[1 << 20]).block(PATIENCE);

    assertThat(next.join().bytes()).hasSize(1 << 20);
  }

  @Test
  void blockingInACallbackThrows() {
    pair.toB.send(1, number(1)).block(PATIENCE);

    assertThatIllegalStateException()
        .isThrownBy(
            () -> pair.toA.receiveOne(1).map(_ -> pair.toA.receiveOne(2).block()).block(PATIENCE))
        .withMessageContaining("block()");
  }

  @Test
  void anInterruptEndsABlockedReceiveAndLeavesTheNextMessage() {
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> pair.toA.receiveOne(1).block())
        .hasCauseInstanceOf(InterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();

    pair.toB.send(1, number(1)).block(PATIENCE);
    assertThat(number(pair.toA.receiveOne(1).block(PATIENCE))).isEqualTo(1);
  }
}
