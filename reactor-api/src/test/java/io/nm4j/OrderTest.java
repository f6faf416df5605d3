package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.number;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.test.subscriber.TestSubscriber;

class OrderTest {
  private static final int[] SIZES = {0, 1, 7, 8, 9, 16383, 16384, 16385, 40_000, 3, 1 << 20, 0};

  @AutoClose final Pair pair = new Pair();

  @Test
  void sendsOfEverySizeArriveInTheOrderSubscribed() {
    for (Gate[] ends : new Gate[][] {{pair.toB, pair.toA}, {self(), self()}}) {
      for (int size : SIZES) {
        ends[0].send(1, bytes(size, size)).subscribe();
      }
      for (int size : SIZES) {
        assertThat(ends[1].receiveOne(1).block(PATIENCE).bytes()).isEqualTo(bytes(size, size));
      }
    }
    assertThat(self().driver()).isEqualTo("self");
  }

  @Test
  void aPublisherOfEverySizeArrivesInOrderThroughADecoder() {
    pair.toB.send(1, Flux.range(0, 120).map(i -> bytes(SIZES[i % SIZES.length], i))).subscribe();

    List<byte[]> got =
        pair.toA.receive(1, MessageView::toByteArray).take(120).collectList().block(PATIENCE);

    for (int i = 0; i < 120; i++) {
      assertThat(got.get(i)).isEqualTo(bytes(SIZES[i % SIZES.length], i));
    }
  }

  @Test
  void aSendWaitsForThePublisherSubscribedBeforeIt() {
    Flux<Long> slow = Flux.range(0, 5000).map(Long::valueOf).publishOn(Schedulers.parallel(), 3);
    pair.toB.send(1, slow, Pair.LONGS).subscribe();
    pair.toB.send(1, number(5000)).subscribe();

    assertThat(
            pair.toA.receive(1, view -> view.getLong(0)).take(5001).collectList().block(PATIENCE))
        .isEqualTo(LongStream.rangeClosed(0, 5000).boxed().toList());
  }

  @Test
  void aPublishersMessagesSharePackets() {
    pair.toB.send(1, Flux.range(0, 100_000).map(Long::valueOf), Pair.LONGS).subscribe();

    assertThat(pair.toA.receive(1, MessageView::length).take(100_000).count().block(PATIENCE))
        .isEqualTo(100_000);
    assertThat(pair.toB.counters().get("packets.sent")).isLessThan(20_000);
  }

  @Test
  void theOldestSubscriberWithDemandGetsEachMessage() {
    TestSubscriber<Message> idle = TestSubscriber.builder().initialRequest(0).build();
    pair.toA.receive(5).subscribe(idle);
    var anyTag = pair.b.receiveOne(TagPattern.ANY).toFuture();
    var exact = pair.toA.receiveOne(5).toFuture();
    var anyGate = pair.b.receiveOne(5).toFuture();
    var masked = pair.toA.receiveOne(new TagPattern(4, ~1L)).toFuture();

    pair.toB.send(5, Flux.range(0, 4).map(Pair::number)).block(PATIENCE);

    assertThat(List.of(anyTag, exact, anyGate, masked).stream().map(f -> number(f.join())))
        .containsExactly(0L, 1L, 2L, 3L);
    assertThat(idle.getReceivedOnNext()).isEmpty();
  }

  @Test
  void aPatternTakesOnlyItsTagsAndTellsTagAndSource() {
    Flux.just(0x10L, 0x20L, 0x1FL, -1L)
        .concatMap(tag -> pair.toB.send(tag, number(tag)))
        .blockLast(PATIENCE);

    List<Message> got =
        pair.b.receive(new TagPattern(0x10, ~0xFL)).take(2).collectList().block(PATIENCE);

    assertThat(got).extracting(Message::tag).containsExactlyInAnyOrder(0x10L, 0x1FL);
    assertThat(got).extracting(Message::source).containsOnly(pair.toA);
    assertThat(number(pair.b.receiveOne(-1).block(PATIENCE))).isEqualTo(-1);
    assertThat(number(pair.toA.receiveOne(TagPattern.ANY).block(PATIENCE))).isEqualTo(0x20);
  }

  @Test
  void aSendFromACallbackNeverPassesAQueuedOne() {
    pair.toA.send(2, bytes(100_000, 1)).subscribe();
    pair.toA.receiveOne(1).flatMap(_ -> pair.toA.send(2, number(7))).subscribe();
    pair.toB.send(1, number(0)).then(pair.toB.flush()).block(PATIENCE);

    StepVerifier.create(pair.toB.receive(2, MessageView::length).take(2))
        .expectNext(100_000, 8)
        .expectComplete()
        .verify(PATIENCE);
  }

  @Test
  void aChainOfSendsFromCallbacksDoesNotOverflowTheStack() {
    class Chain {
      void send(long i) {
        if (i < 50_000) {
          pair.toB.send(1, number(i)).subscribe(null, null, () -> send(i + 1));
        }
      }
    }
    new Chain().send(0);

    assertThat(
            pair.toA
                .receive(1)
                .take(50_000)
                .index()
                .all(m -> m.getT1() == number(m.getT2()))
                .block(PATIENCE))
        .isTrue();
  }

  @Test
  void anEchoOfOneStreamIntoAnotherPlaysPingPong() {
    pair.toA.send(2, pair.toA.receive(1, view -> view.getLong(0) + 1), Pair.LONGS).subscribe();
    Sinks.Many<Long> pings = Sinks.many().unicast().onBackpressureBuffer();
    pair.toB.send(1, pings.asFlux(), Pair.LONGS).subscribe();
    pings.tryEmitNext(0L).orThrow();

    Long last =
        pair.toB
            .receive(2, view -> view.getLong(0))
            .doOnNext(pings::tryEmitNext)
            .take(2000)
            .blockLast(PATIENCE);

    assertThat(last).isEqualTo(2000);
  }

  @Test
  void blockingThreadsShareAGate() throws InterruptedException {
    pair.b
        .receive(TagPattern.ANY)
        .concatMap(m -> m.source().send(m.tag(), m.bytes()))
        .subscribe(null, _ -> {});
    List<Long> finished = new CopyOnWriteArrayList<>();
    List<Thread> threads = new ArrayList<>();
    for (long t = 0; t < 4; t++) {
      long tag = t;
      Thread.Builder kind = t % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual();
      threads.add(
          kind.start(
              () -> {
                for (long i = 0; i < 500; i++) {
                  pair.toB.send(tag, number(i)).block();
                  assertThat(number(pair.toB.receiveOne(tag).block())).isEqualTo(i);
                }
                finished.add(tag);
              }));
    }
    for (Thread thread : threads) {
      thread.join(PATIENCE);
    }
    assertThat(finished).hasSize(4);
  }

  @Test
  void aBlockingThreadPollsForItselfButOtherCallbacksStayOnTheProgressThread() {
    Pair.eventually(
        () -> {
          pair.toB.send(1, number(3)).block(PATIENCE);
          assertThat(number(pair.toA.receiveOne(1).block(PATIENCE))).isEqualTo(3);
          return pair.b.counters().get("progress.loans") > 0;
        });

    var threads =
        pair.toA
            .receive(2)
            .map(_ -> Thread.currentThread().getName())
            .take(300)
            .distinct()
            .collectList()
            .toFuture();
    for (long i = 0; i < 300; i++) {
      Mono.when(pair.toB.send(2, number(i)), pair.toB.send(1, number(i))).block(PATIENCE);
      pair.toA.receiveOne(1).block(PATIENCE);
    }
    assertThat(threads.join()).singleElement().asString().startsWith("nm4j-");
  }

  @Test
  void aProbeDescribesAMessageAndLeavesIt() {
    for (int size : new int[] {10, 100_000}) {
      pair.toB.send(9, bytes(size, 1)).subscribe();

      assertThat(pair.b.probe(TagPattern.ANY).block(PATIENCE))
          .isEqualTo(new Envelope(9, pair.toA, size));
      assertThat(pair.toA.probe(9).block(PATIENCE).length()).isEqualTo(size);
      assertThat(pair.toA.receiveOne(9).block(PATIENCE).bytes()).isEqualTo(bytes(size, 1));
    }
  }

  @Test
  void anUrgentSendPassesOtherTagsButNotItsOwn() {
    // Nothing moves until the gate connects, so all of these are queued together.
    List<Mono<Void>> sends = new ArrayList<>();
    for (long tag = 0; tag < 50; tag++) {
      sends.add(pair.toB.send(tag, number(tag)));
    }
    sends.add(pair.toB.sendUrgent(49, number(50)));
    var got = pair.b.receive(TagPattern.ANY).take(51).map(Pair::number).collectList().toFuture();
    self().send(0, number(0)).then(Mono.when(sends)).block(PATIENCE);

    assertThat(got.join()).startsWith(49L, 50L, 0L, 1L);
  }

  private Gate self() {
    return pair.a.gate(pair.a.url());
  }
}
