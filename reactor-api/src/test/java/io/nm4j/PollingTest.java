package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** The calls that ask what is queued, and those that give up on waiting. */
class PollingTest {
  @OnEveryDriver
  void aSleepingEngineShowsWhatIsQueued(String driver) {
    try (Pair pair = Pair.over(driver, "spin", "0us")) {
      assertThat(pair.b.probeNow(3).block(PATIENCE)).isNull();
      pair.toB.send(3, Pair.number(9)).then(pair.toB.flush()).block(PATIENCE);
      Envelope expected = new Envelope(3, pair.toA, 8);
      for (int i = 0; i < 20; i++) {
        assertThat(pair.b.probeNow(3).block(PATIENCE)).isEqualTo(expected);
        assertThat(pair.b.probe(3).block(Duration.ZERO)).isEqualTo(expected);
      }
      StepVerifier.create(pair.b.poll(3).map(Pair::number), 0)
          .thenRequest(1)
          .expectNext(9L)
          .expectComplete()
          .verify(PATIENCE);
      assertThat(pair.b.poll(3).block(PATIENCE)).isNull();
    }
  }

  @OnEveryDriver
  void aCallbackCanPollAndALargeMessageIsPolledOnceItHasMoved(String driver) {
    try (Pair pair = Pair.over(driver)) {
      byte[] large = bytes(1 << 20, 1);
      pair.toB.send(2, large).subscribe();
      Mono<Message> polled = pair.b.probe(2).then(pair.b.poll(2).repeatWhenEmpty(again -> again));
      assertThat(polled.block(PATIENCE).bytes()).isEqualTo(large);
    }
  }

  @OnEveryDriver
  void aWildcardReceiveIntoReportsItsTagAndSource(String driver) {
    try (Pair pair = Pair.over(driver)) {
      for (int size : new int[] {5, 100_000}) {
        byte[] target = new byte[size];
        pair.toB.send(size, bytes(size, size)).subscribe();
        Mono<Envelope> receive =
            pair.b.receiveIntoWithEnvelope(new TagPattern(0, 0), MemorySegment.ofArray(target));
        assertThat(receive.block(PATIENCE)).isEqualTo(new Envelope(size, pair.toA, size));
        assertThat(target).isEqualTo(bytes(size, size));
      }
    }
  }

  @OnEveryDriver
  void cancelledFlushesDoNotCountAgainstTheSendLimit(String driver) {
    try (Pair pair = Pair.over(driver, "send.limit", "4")) {
      CompletableFuture<Boolean> paused = new CompletableFuture<>();
      CompletableFuture<Boolean> resume = new CompletableFuture<>();
      pair.b
          .receiveOne(1)
          .subscribe(
              _ -> {
                paused.complete(true);
                resume.join();
              });
      pair.toB.send(1, new byte[1]).block(PATIENCE);
      try {
        paused.join();
        Queue<Throwable> errors = new ConcurrentLinkedQueue<>();
        for (int i = 0; i < 100; i++) {
          pair.toB.flush().subscribe(null, errors::add).dispose();
        }
        assertThat(errors).isEmpty();
        eventually(() -> pair.toB.counters().get("sends.pending") == 0);
      } finally {
        resume.complete(true);
      }
      pair.toB.flush().block(PATIENCE);
    }
  }
}
