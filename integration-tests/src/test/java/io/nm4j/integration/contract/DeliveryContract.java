package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.SegmentTooSmallException;
import io.nm4j.integration.contract.Cluster.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Messages arrive once, whole and in order. */
public interface DeliveryContract extends Contract {
  @Test
  default void bothEndsNameTheDriverAndTheSource() {
    Pair pair = cluster().pair();
    await(pair.toA().send(TAG, Payloads.of(1, 5)));
    Message message = await(pair.toB().receiveOne(TAG));

    assertThat(message.bytes()).isEqualTo(Payloads.of(1, 5));
    assertThat(message.tag()).isEqualTo(TAG);
    assertThat(message.source()).isSameAs(pair.toB());
    assertThat(List.of(pair.toA().driver(), pair.toB().driver())).containsOnly(driver());
  }

  @Test
  default void orderHoldsForSizesOnBothSidesOfEveryThreshold() {
    List<Integer> sizes = new ArrayList<>(IntStream.range(0, 300).boxed().toList());
    for (int power = 512; power <= 1 << 20; power *= 2) {
      for (int offset : new int[] {-25, -24, -17, -16, -8, -1, 0, 1, 32, 33, 40, 41, 64, 65}) {
        if (power <= 64 << 10 || Math.abs(offset) <= 1) {
          sizes.add(power + offset);
        }
      }
    }
    Collections.shuffle(sizes, new Random(1));
    Pair pair = cluster().pair();
    Flux<byte[]> messages = Payloads.stream(sizes.size(), sizes::get);

    await(
        Mono.when(
            pair.toB().send(TAG, messages),
            Payloads.expect(pair.toA().receive(TAG), sizes.size(), sizes::get),
            messages.flatMap(bytes -> pair.toA().send(TAG, bytes), 32),
            Payloads.expect(pair.toB().receive(TAG), sizes.size(), sizes::get)));
  }

  @Test
  default void aHugeMessageIsIntactBetweenSegments() {
    int size = cluster().scaled(64 << 20) + 1;
    Pair pair = cluster().pair();
    try (Arena arena = Arena.ofShared()) {
      MemorySegment source =
          arena.allocate(size).copyFrom(MemorySegment.ofArray(Payloads.of(3, size)));
      MemorySegment target = arena.allocate(size);

      Mono<Void> sent = pair.toB().send(TAG, source);
      long length =
          await(Mono.zip(pair.toA().receiveInto(TAG, target), sent.thenReturn(0))).getT1();

      assertThat(length).isEqualTo(size);
      assertThat(target.mismatch(source)).isEqualTo(-1);
    }
  }

  @Test
  default void aDecoderReadsWhatABufferHeld() {
    Pair pair = cluster().pair();
    for (int size : new int[] {8, 20_000, 200_000}) {
      ByteBuffer buffer = ByteBuffer.allocateDirect(size).put(Payloads.of(size, size)).flip();
      Mono<Long> decoded = pair.toA().receive(TAG, view -> view.getLong(0) + view.length()).next();

      assertThat(await(Mono.zip(decoded, pair.toB().send(TAG, buffer).thenReturn(0))).getT1())
          .isEqualTo(2L * size);
      assertThat(buffer.position()).isZero();
    }
  }

  @Test
  default void eachOfManyTagsKeepsItsOwnOrder() {
    int count = cluster().scaled(400);
    IntUnaryOperator sizes = i -> i % 50 == 49 ? 40_000 : i * 37 % 900;
    Pair pair = cluster().pair();

    await(
        Flux.range(0, 64)
            .flatMap(
                tag ->
                    Mono.when(
                        pair.toB().send(tag, Payloads.stream(count, sizes)),
                        Payloads.expect(pair.toA().receive(tag), count, sizes)))
            .then());
  }

  @Test
  default void oneReceiveTakesFromManyPeersInEachOnesOrder() {
    int peers = 7;
    int count = cluster().scaled(2_000);
    Node hub = cluster().node();
    List<Gate> spokes =
        IntStream.range(0, peers).mapToObj(_ -> cluster().node().gate(hub.url())).toList();
    Mono<Long> sources =
        hub.receive(TAG)
            .take((long) peers * count)
            .groupBy(Message::source)
            .flatMap(from -> Payloads.checked(from, _ -> 100).count())
            .filter(received -> received == count)
            .count();
    Mono<Void> sent =
        Flux.fromIterable(spokes)
            .flatMap(gate -> gate.send(TAG, Payloads.stream(count, _ -> 100)))
            .then();

    assertThat(await(Mono.zip(sources, sent.thenReturn(0))).getT1()).isEqualTo(peers);
  }

  @Test
  default void twoNodesThatSendFirstAtOnceLoseNothing() {
    for (int round = 0; round < cluster().scaled(10); round++) {
      Pair pair = cluster().unconnectedPair();
      await(
          Mono.when(
              pair.toB().send(TAG, Payloads.stream(200, i -> i)),
              pair.toA().send(TAG, Payloads.stream(200, i -> i)),
              Payloads.expect(pair.toA().receive(TAG), 200, i -> i),
              Payloads.expect(pair.toB().receive(TAG), 200, i -> i)));
      assertThat(pair.a().gate(pair.b().url())).isSameAs(pair.toB());
      pair.a().close();
      pair.b().close();
    }
  }

  @Test
  default void aSegmentThatIsTooSmallLeavesTheMessageQueued() {
    Pair pair = cluster().pair();
    for (int size : new int[] {100, 100_000}) {
      var sent = pair.toB().send(TAG, Payloads.of(0, size)).toFuture();

      assertThatThrownBy(() -> await(pair.toA().receiveInto(TAG, Arena.ofAuto().allocate(99))))
          .isInstanceOf(SegmentTooSmallException.class);
      await(Payloads.expect(pair.toA().receive(TAG), 1, _ -> size));
      await(Mono.fromFuture(sent));
    }
  }

  @Test
  default void aReceiveThatIsCancelledMidwayLeavesTheMessage() {
    int size = cluster().scaled(16 << 20);
    int count = 8;
    Pair pair = cluster().pair();
    var sent = pair.toB().send(TAG, Payloads.stream(count, _ -> size)).toFuture();

    List<Message> received = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      // Ever longer timeouts, so that some fall before, some inside and one after the transfer.
      Message message = null;
      for (long micros = 50; message == null; micros *= 2) {
        Mono<Message> attempt = pair.toA().receiveOne(TAG, Duration.ofNanos(1000 * micros));
        message = await(attempt.onErrorComplete(TimeoutException.class));
      }
      received.add(message);
    }

    await(Payloads.expect(Flux.fromIterable(received), count, _ -> size));
    await(Mono.fromFuture(sent));
  }

  @Test
  default void aThrowingDecoderLosesOnlyItsOwnMessage() {
    Pair pair = cluster().pair();
    await(pair.toB().send(TAG, Payloads.stream(2, _ -> 8)));

    assertThatThrownBy(() -> await(pair.toA().receive(TAG, view -> 1 / view.getLong(0)).then()))
        .isInstanceOf(ArithmeticException.class);
    assertThat(await(pair.toA().receiveOne(TAG)).bytes()).isEqualTo(Payloads.of(1, 8));
  }
}
