package io.nm4j.integration.memory;

import static io.nm4j.integration.contract.Cluster.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.LimitExceededException;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.Cluster.Pair;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** Tagged because it needs over 4 GiB of memory. */
@Tag("full")
class HugeMessageTest {
  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp", "ibverbs"})
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void twoGibibytesAndOneByteFitASegmentButNotTheHeap(String driver) {
    long size = (2L << 30) + 1;
    try (Cluster cluster = new Cluster(_ -> Map.of("drivers", driver, "ib.device", "soft"), 1);
        Arena arena = Arena.ofShared()) {
      Pair pair = cluster.pair();
      MemorySegment source = arena.allocate(size, 8);
      MemorySegment target = arena.allocate(size, 8);
      for (long at = 0; at < size - 8; at += 4096) {
        source.set(JAVA_LONG, at, at + 1);
      }
      source.set(JAVA_BYTE, size - 1, (byte) 7);

      var next = pair.toA().receiveOne(1).toFuture();
      assertThatThrownBy(() -> await(pair.toB().send(1, source)))
          .isInstanceOf(LimitExceededException.class)
          .hasMessageContainingAll("2147483649", "message.limit", "1 GiB");
      assertThat(pair.toB().counters()).containsEntry("bytes.copied", 0L);
      await(pair.toB().send(1, new byte[] {1}));
      assertThat(next.join().bytes()).containsExactly(1);

      Mono.when(pair.toB().send(1, source), pair.toA().receiveInto(1, target)).block();
      assertThat(target.mismatch(source)).isEqualTo(-1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"shm", "tcp"})
  void smallMessagesKeepFlowingWhileAGibibyteMoves(String driver) {
    long size = 1L << 30;
    try (Cluster cluster = new Cluster(_ -> Map.of("drivers", driver), 1);
        Arena arena = Arena.ofShared()) {
      Pair pair = cluster.pair();
      pair.toA().receive(2).concatMap(ping -> pair.toA().send(2, ping.bytes())).subscribe();
      Mono<Void> bulk =
          Mono.when(
              pair.toB().send(1, arena.allocate(size)),
              pair.toA().receiveInto(1, arena.allocate(size)));

      long roundTrips =
          await(
              pair.toB()
                  .send(2, new byte[8])
                  .then(pair.toB().receiveOne(2))
                  .repeat()
                  .takeUntilOther(bulk)
                  .count());

      // A ping waits for the link's queue at most, so this counts bytes and not time.
      assertThat(roundTrips).isGreaterThan(size / (32 << 20));
    }
  }
}
