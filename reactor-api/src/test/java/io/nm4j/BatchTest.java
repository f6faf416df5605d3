package io.nm4j;

import static io.nm4j.Pair.LONGS;
import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.eventually;
import static io.nm4j.Pair.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.test.subscriber.TestSubscriber;

/** What happens in the middle of messages that are staged, or delivered, as one batch. */
class BatchTest {
  private static final int COUNT = 2000;

  @AutoClose final Pair pair = new Pair();

  @Test
  void smallMessagesOfChangingSizesArriveWholeAndAreCounted() {
    int[] sizes = new SplittableRandom(1).ints(20_000, 0, 300).toArray();
    pair.toB.send(1, Flux.range(0, sizes.length).map(i -> bytes(sizes[i], i))).subscribe();

    List<Message> got = pair.toA.receive(1).take(sizes.length).collectList().block(PATIENCE);

    long total = 0;
    for (int i = 0; i < sizes.length; i++) {
      assertThat(got.get(i).bytes()).isEqualTo(bytes(sizes[i], i));
      total += sizes[i];
    }
    assertThat(pair.toA.counters()).containsEntry("bytes.received", total);
    assertThat(pair.toB.counters())
        .containsEntry("messages.sent", (long) sizes.length)
        .containsEntry("bytes.sent", total);
  }

  @Test
  void aSourceAndAnEncoderMaySendOnOtherTagsAndGates() {
    Gate self = pair.a.gate(pair.a.url());
    self.send(3, number(-1)).block(PATIENCE);
    Flux<Long> source = numbers().doOnNext(n -> pair.toB.send(2, number(n)).subscribe());

    pair.toB.send(1, source, longsWith(n -> self.send(3, number(n)).subscribe())).subscribe();

    assertThat(read(pair.toA, 1, COUNT)).isEqualTo(upTo(COUNT));
    assertThat(read(pair.toA, 2, COUNT)).isEqualTo(upTo(COUNT));
    assertThat(read(self, 3, COUNT + 1).subList(1, COUNT + 1)).isEqualTo(upTo(COUNT));
  }

  @Test
  void anEncoderThatThrowsLosesNoEarlierMessage() {
    Encoder<Long> failing =
        longsWith(
            n -> {
              if (n == 1000) {
                throw new ArithmeticException("no");
              }
            });

    assertThatThrownBy(() -> pair.toB.send(1, numbers(), failing).block(PATIENCE))
        .isInstanceOf(ArithmeticException.class);
    pair.toB.send(1, number(1000)).block(PATIENCE);

    assertThat(read(pair.toA, 1, 1001)).isEqualTo(upTo(1001));
  }

  @Test
  void aCancelInAnEncoderDropsThatMessageAndKeepsTheEarlierOnes() {
    var send = new CompletableFuture<Disposable>();
    Encoder<Long> cancelling =
        longsWith(
            n -> {
              if (n == 1000) {
                send.join().dispose();
              }
            });

    send.complete(pair.toB.send(1, numbers(), cancelling).subscribe());
    pair.toB.send(1, number(1000)).block(PATIENCE);

    assertThat(read(pair.toA, 1, 1001)).isEqualTo(upTo(1001));
  }

  @Test
  void anElementFromAnotherThreadIsNotOvertaken() {
    Flux<Long> source =
        new Flux<>() {
          @Override
          public void subscribe(CoreSubscriber<? super Long> subscriber) {
            subscriber.onSubscribe(new HoppingSource(subscriber));
          }
        };

    pair.toB.send(1, source, LONGS).subscribe();

    assertThat(read(pair.toA, 1, COUNT)).isEqualTo(upTo(COUNT));
  }

  @Test
  void anOlderSubscriberTakesOverAsSoonAsItHasDemand() {
    TestSubscriber<Long> older = TestSubscriber.builder().initialRequest(0).build();
    List<Long> younger = new CopyOnWriteArrayList<>();
    pair.toA.receive(1, view -> view.getLong(0)).subscribe(older);
    pair.toA
        .receive(1, view -> view.getLong(0))
        .subscribe(
            n -> {
              younger.add(n);
              if (n == 1000) {
                older.request(3);
              }
            });
    pair.toA.flush().block(PATIENCE);

    pair.toB.send(1, numbers(), LONGS).block(PATIENCE);

    eventually(() -> younger.size() == COUNT - 3);
    assertThat(older.getReceivedOnNext()).containsExactly(1001L, 1002L, 1003L);
  }

  @Test
  void aCancelInADecoderLeavesThatMessageAtTheHead() {
    AtomicReference<Disposable> receive = new AtomicReference<>();
    List<Long> first = new CopyOnWriteArrayList<>();
    Decoder<Long> cancelling =
        view -> {
          if (view.getLong(0) == 1000) {
            receive.get().dispose();
          }
          return view.getLong(0);
        };
    receive.set(pair.toA.receive(1, cancelling).subscribe(first::add));

    pair.toB.send(1, numbers(), LONGS).block(PATIENCE);

    assertThat(read(pair.toA, 1, COUNT - 1000)).isEqualTo(upTo(COUNT).subList(1000, COUNT));
    assertThat(first).isEqualTo(upTo(1000));
    assertThat(pair.toA.counters()).containsEntry("messages.received", (long) COUNT);
  }

  private static Flux<Long> numbers() {
    return Flux.fromIterable(upTo(COUNT));
  }

  private static List<Long> upTo(int end) {
    return LongStream.range(0, end).boxed().toList();
  }

  private static List<Long> read(Gate gate, long tag, int count) {
    return gate.receive(tag, view -> view.getLong(0)).take(count).collectList().block(PATIENCE);
  }

  private static Encoder<Long> longsWith(LongConsumer aside) {
    return new Encoder<>() {
      @Override
      public int size(Long value) {
        return Long.BYTES;
      }

      @Override
      public void encode(Long value, WritableView message) {
        message.putLong(0, value);
        aside.accept(value);
      }
    };
  }

  /** Emits inside each request, but has another thread emit one element in a hundred. */
  private static final class HoppingSource implements Subscription {
    private final CoreSubscriber<? super Long> subscriber;
    private long next;

    HoppingSource(CoreSubscriber<? super Long> subscriber) {
      this.subscriber = subscriber;
    }

    @Override
    public void request(long count) {
      for (long end = Math.min(COUNT, next + count); next < end; ) {
        long element = next++;
        if (element % 100 == 99) {
          CompletableFuture.runAsync(() -> subscriber.onNext(element)).join();
        } else {
          subscriber.onNext(element);
        }
      }
    }

    @Override
    public void cancel() {}
  }
}
