package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Connection;
import io.nm4j.Message;
import io.nm4j.RegisteredBuffer;
import io.nm4j.integration.contract.Cluster.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Several sends in flight on one tag, and messages that are sent in parts. */
public interface PipelineContract extends Contract {
  @Test
  default void largeMessagesArePushedToAReceiverThatKeepsUpAndStayInOrder() {
    Pair pair = cluster().pair();

    await(
        Mono.when(
            Payloads.expect(pair.toA().receive(TAG), 60, i -> i % 7 == 6 ? 9 : 50_000 - i),
            pair.toB().send(TAG, Payloads.stream(60, i -> i % 7 == 6 ? 9 : 50_000 - i))));

    assertThat(pair.toB().counters().get("rendezvous.pushed")).isPositive();
  }

  @Test
  default void severalPostedTargetsTakeAllocatedSourcesInOrder() {
    Pair pair = cluster().pair();
    int count = 8;
    int slot = 400_000;
    try (RegisteredBuffer from = pair.a().allocate((long) count * slot);
        RegisteredBuffer to = pair.b().allocate((long) count * slot)) {
      for (int round = 0; round < 3; round++) {
        // Later messages are shorter, so they are whole sooner.
        List<MemorySegment> sources =
            IntStream.range(0, count)
                .mapToObj(i -> from.segment().asSlice((long) i * slot, slot - i * 50_000L))
                .toList();
        from.segment().copyFrom(MemorySegment.ofArray(Payloads.of(round, count * slot)));
        List<MemorySegment> targets =
            IntStream.range(0, count)
                .mapToObj(
                    i ->
                        i % 3 == 2
                            ? MemorySegment.ofArray(new byte[slot])
                            : to.segment().asSlice((long) i * slot, slot))
                .toList();

        var lengths =
            Flux.fromIterable(targets)
                .flatMap(target -> pair.toA().receiveInto(TAG, target))
                .collectList()
                .toFuture();
        await(Flux.fromIterable(sources).flatMap(source -> pair.toB().send(TAG, source)).then());

        assertThat(await(Mono.fromFuture(lengths)))
            .isEqualTo(sources.stream().map(MemorySegment::byteSize).toList());
        for (int i = 0; i < count; i++) {
          MemorySegment source = sources.get(i);
          assertThat(targets.get(i).asSlice(0, source.byteSize()).mismatch(source)).isEqualTo(-1);
        }
      }
    }
  }

  @Test
  default void aCancelledPublisherDiscardsWhatWasNotTakenOnTheProgressThread() {
    Pair pair = cluster().pair();
    Queue<byte[]> emitted = new ConcurrentLinkedQueue<>();
    Queue<byte[]> discarded = new ConcurrentLinkedQueue<>();
    Queue<String> threads = new ConcurrentLinkedQueue<>();
    var firstFive = Payloads.expect(pair.toA().receive(TAG), 5, _ -> 20_000).toFuture();
    Disposable send =
        pair.toB()
            .send(TAG, Payloads.stream(1000, _ -> 20_000).doOnNext(emitted::add))
            .doOnDiscard(
                byte[].class,
                element -> {
                  threads.add(Thread.currentThread().getName());
                  discarded.add(element);
                })
            .subscribe();
    await(Mono.fromFuture(firstFive));
    awaitThat("the sender knows", () -> pair.toB().counters().get("bytes.sent") == 100_000);

    send.dispose();
    await(pair.toB().send(TAG, new byte[3]).then(pair.toB().flush()));

    assertThat(await(pair.toA().receiveOne(TAG)).bytes()).hasSize(3);
    awaitThat("the rest is discarded", () -> discarded.size() >= emitted.size() - 5);
    assertThat(discarded).containsExactlyInAnyOrderElementsOf(emitted.stream().skip(5).toList());
    assertThat(threads).isNotEmpty().allMatch(name -> name.startsWith("nm4j-"));
  }

  @Test
  default void publishersOfSendEachShareATagWithOtherSends() {
    Pair pair = cluster().pair();
    List<Sinks.Many<byte[]>> sinks =
        List.of(
            Sinks.many().unicast().onBackpressureBuffer(),
            Sinks.many().unicast().onBackpressureBuffer());
    CompletableFuture<Void> sent =
        Flux.fromIterable(sinks)
            .flatMap(sink -> pair.toB().sendEach(TAG, sink.asFlux()))
            .then()
            .toFuture();

    for (int i = 0; i < 12; i++) {
      byte[] message = Payloads.of(i, i % 2 == 0 ? 10 : 30_000);
      if (i % 3 == 2) {
        pair.toB().send(TAG, message).subscribe();
      } else {
        sinks.get(i % 3).tryEmitNext(message).orThrow();
      }
      assertThat(await(pair.toA().receiveOne(TAG)).bytes()).isEqualTo(message);
    }

    sinks.forEach(sink -> sink.tryEmitComplete().orThrow());
    await(Mono.fromFuture(sent));
  }

  @Test
  default void gatheredPartsArriveAsOneMessageOnAGateAndOnAConnection() {
    Pair pair = cluster().pair();
    var accepted = pair.b().listen("parts").next().toFuture();
    Connection caller = await(pair.a().connect(pair.b().url(), "parts"));
    Connection server = await(Mono.fromFuture(accepted));
    try (RegisteredBuffer buffer = pair.a().allocate(100_000)) {
      for (int size : new int[] {0, 9, 16_384, 16_385, 300_000}) {
        MemorySegment whole = MemorySegment.ofArray(Payloads.of(size, size));
        int third = size / 3;
        MemorySegment[] parts = {
          buffer.segment().asSlice(0, third).copyFrom(whole.asSlice(0, third)),
          MemorySegment.NULL,
          Arena.ofAuto().allocate(third).copyFrom(whole.asSlice(third, third)),
          whole.asSlice(2L * third)
        };

        Flux<Message> both =
            Flux.merge(pair.toA().receiveOne(TAG), server.receiveOne())
                .mergeWith(pair.toB().sendGathered(TAG, parts).then(Mono.empty()))
                .mergeWith(caller.sendGathered(parts).then(Mono.empty()));

        assertThat(await(both.map(Message::bytes).collectList()))
            .containsExactly(whole.toArray(JAVA_BYTE), whole.toArray(JAVA_BYTE));
      }
      await(buffer.onIdle());
    }
  }

  @Test
  default void aGatheredSendWithABadPartFailsAndNothingOfItArrives() {
    Pair pair = cluster().pair();
    MemorySegment good = MemorySegment.ofArray(new byte[40_000]);
    try (Arena confined = Arena.ofConfined()) {
      assertThatThrownBy(() -> await(pair.toB().sendGathered(TAG, good, confined.allocate(1))))
          .hasMessageContaining("confined");
    }
    CompletableFuture<Void> sent;
    try (Arena shared = Arena.ofShared()) {
      sent = pair.toB().sendGathered(TAG, good, shared.allocate(1)).toFuture();
      await(pair.toA().probe(TAG));
    }
    var received = pair.toA().receiveOne(TAG).toFuture();

    assertThatThrownBy(() -> await(Mono.fromFuture(sent)))
        .isInstanceOf(IllegalStateException.class);
    await(pair.toB().sendGathered(TAG));
    assertThat(await(Mono.fromFuture(received)).bytes()).isEmpty();
  }
}
