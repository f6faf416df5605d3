package io.nm4j.ranks;

import static io.nm4j.ranks.World.ANY_SOURCE;
import static io.nm4j.ranks.World.ANY_TAG;
import static java.lang.foreign.MemorySegment.ofArray;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.GateClosedException;
import io.nm4j.PeerLostException;
import io.nm4j.SegmentTooSmallException;
import io.nm4j.bridge.NodeAccess;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** Point-to-point messages of a world, in virtual time. */
class MessagesTest {
  private static final int LONG = 100_000;
  private final SimulatedJob job =
      new SimulatedJob(new SplittableRandom(1), 3, () -> Map.of("peer.timeout", "1s"));
  private final World zero = job.worlds.get(0);
  private final World one = job.worlds.get(1);
  private final World two = job.worlds.get(2);

  @Test
  void noMessageOvertakesAnotherWhateverItsTagOrLength() {
    int[] lengths =
        new SplittableRandom(2)
            .ints(200, 0, 4)
            .map(kind -> new int[] {0, 8, 16_368, LONG}[kind])
            .toArray();
    for (int i = 0; i < lengths.length; i++) {
      one.send(0, i % 7, filled(lengths[i], i)).subscribe();
    }
    for (int i = 0; i < lengths.length; i++) {
      MemorySegment target = ofArray(new byte[LONG]);
      assertThat(await(zero.receiveInto(i % 2 == 0 ? 1 : ANY_SOURCE, ANY_TAG, target)))
          .isEqualTo(new Status(1, i % 7, lengths[i]));
      assertThat(target.asSlice(0, lengths[i]).mismatch(filled(lengths[i], i))).isEqualTo(-1);
    }
  }

  @Test
  void aReceivePassesMessagesOfOtherTagsAndReceivesMatchInTheirOrder() {
    one.send(0, 1, filled(LONG, 1)).subscribe();
    one.send(0, 2, filled(2, 2)).subscribe();
    one.send(0, 2, filled(3, 3)).subscribe();
    var first = zero.receiveInto(ANY_SOURCE, 2, filled(8, 0)).toFuture();

    assertThat(await(zero.receiveInto(1, 2, filled(8, 0))).length()).isEqualTo(3);
    assertThat(first.resultNow().length()).isEqualTo(2);
    assertThat(await(zero.receiveInto(1, ANY_TAG, filled(LONG, 0))))
        .isEqualTo(new Status(1, 1, LONG));
  }

  @Test
  void eachWorldHasItsOwnTags() {
    var splits =
        job.worlds.stream().map(world -> world.split(0, -world.rank()).toFuture()).toList();
    job.network.await(() -> splits.stream().allMatch(CompletableFuture::isDone));
    one.gate(0).send(5, new byte[1]).subscribe();
    one.send(0, 5, filled(2, 0)).subscribe();
    splits.get(1).join().send(2, 5, filled(3, 0)).subscribe();

    assertThat(await(splits.get(0).join().receiveInto(ANY_SOURCE, ANY_TAG, filled(8, 0))))
        .isEqualTo(new Status(1, 5, 3));
    assertThat(await(zero.receiveInto(ANY_SOURCE, ANY_TAG, filled(8, 0))))
        .isEqualTo(new Status(1, 5, 2));
  }

  @ParameterizedTest
  @ValueSource(ints = {9, LONG})
  void aProbeOrATargetThatIsTooSmallLeavesTheMessage(int length) {
    assertThat(await(zero.probeNow(ANY_SOURCE, ANY_TAG))).isNull();
    two.send(0, 3, filled(0, 0)).subscribe();
    two.send(0, 4, filled(length, 7)).subscribe();
    job.network.run(Duration.ofSeconds(1));
    Status expected = new Status(2, 4, length);

    assertThat(await(zero.probeNow(2, 4))).isEqualTo(expected);
    assertThat(await(zero.probe(ANY_SOURCE, 4))).isEqualTo(expected);
    assertThatThrownBy(() -> await(zero.receiveInto(2, 4, filled(8, 0))))
        .cause()
        .isInstanceOf(SegmentTooSmallException.class);
    assertThat(await(zero.receiveInto(2, 4, filled(length, 0)))).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 5_000})
  void aColumnTravelsWithNoPackingByTheUser(int rows) {
    double[] matrix = IntStream.range(0, 3 * rows).asDoubleStream().toArray();
    double[] other = new double[2 * rows];

    zero.send(0, 0, ofArray(matrix).asSlice(8), new Stride(rows, 8, 24)).subscribe();
    await(zero.receiveInto(0, 0, ofArray(other), new Stride(rows, 8, 16)));

    assertThat(other)
        .isEqualTo(
            IntStream.range(0, 2 * rows)
                .mapToDouble(i -> i % 2 == 0 ? 3 * (i / 2) + 1 : 0)
                .toArray());
    assertThatThrownBy(() -> zero.send(1, 0, ofArray(other), new Stride(rows, 8, 24)))
        .hasMessageContaining("does not fit");
  }

  @Test
  void cancelsAtAnyMomentLoseNoMessageAndDeliverNoneTwice() {
    for (int micros = 0; micros < 3_000; micros += 37) {
      var cancelledSend = one.send(0, 1, filled(LONG, 1)).toFuture();
      var send = one.send(0, 2, filled(LONG, 2)).toFuture();
      var cancelledReceive = zero.receiveInto(1, ANY_TAG, filled(LONG, 0)).toFuture();
      job.network.run(Duration.ofNanos(1_000L * micros));
      cancelledSend.cancel(false);
      job.network.run(Duration.ofNanos(1_000L * (micros % 300)));
      List<Long> tags = new ArrayList<>();
      if (!cancelledReceive.cancel(false)) {
        tags.add(cancelledReceive.join().tag());
      }
      while (!tags.contains(2L)) {
        MemorySegment target = filled(LONG, 0);
        tags.add(await(zero.receiveInto(1, ANY_TAG, target)).tag());
        assertThat(target.mismatch(filled(LONG, tags.getLast().intValue()))).isEqualTo(-1);
      }
      job.network.await(send::isDone);
      assertThat(tags).isIn(List.of(2L), List.of(1L, 2L));
    }
    job.network.run(Duration.ofSeconds(1));
    assertThat(zero.node().counters()).containsEntry("messages.waiting", 0L);
  }

  @Test
  void aReceiveFromAnySourceHearsOfEachDeathOnceAfterWhatThatRankSent() {
    await(two.send(0, 1, filled(1, 0)).then(two.gate(0).flush()));
    job.network.kill(2);
    job.network.run(Duration.ofSeconds(2));
    Mono<Status> any = zero.receiveInto(ANY_SOURCE, ANY_TAG, filled(8, 0));

    assertThat(await(any).source()).isEqualTo(2);
    assertThatThrownBy(() -> await(any))
        .cause()
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("rank 2");
    var next = any.toFuture();
    job.network.run(Duration.ofSeconds(5));
    one.send(0, 1, filled(1, 0)).subscribe();
    job.network.await(next::isDone);
    assertThat(next.join().source()).isEqualTo(1);
    assertThatThrownBy(() -> await(zero.receiveInto(2, 1, filled(8, 0))))
        .cause()
        .isInstanceOf(PeerLostException.class);
  }

  @Test
  void nothingWaitsForARankThatHasClosedTheWorld() {
    var splits =
        job.worlds.stream().map(world -> world.split(world.rank() / 2, 0).toFuture()).toList();
    job.network.await(() -> splits.stream().allMatch(CompletableFuture::isDone));
    World pair = splits.getFirst().join();
    List<CompletableFuture<?>> calls =
        List.of(
            pair.send(1, 0, filled(LONG, 0)).toFuture(),
            pair.receiveInto(1, 0, filled(8, 0)).toFuture(),
            pair.receiveInto(ANY_SOURCE, 0, filled(8, 0)).toFuture());
    job.network.run(Duration.ofSeconds(30));

    SimulatedJob.close(splits.get(1).join());
    job.network.run(Duration.ofSeconds(10));

    assertThat(calls)
        .map(CompletableFuture::exceptionNow)
        .allMatch(GateClosedException.class::isInstance);
  }

  @Test
  void statNamesTheCallThatWaitsAndTheRanksThatItWaitsFor() {
    zero.barrier().subscribe(null, _ -> {});
    one.barrier().subscribe(null, _ -> {});
    zero.receiveInto(1, 0, filled(8, 0)).subscribe(null, _ -> {});
    job.network.run(Duration.ofMillis(3_050));

    assertThat(NodeAccess.get().wholeEngine(zero.node()).jobStatus().waits())
        .containsExactly(
            "rank 0 of 3 has waited 3 s in collective 1, barrier(), for rank 2",
            "rank 0 of 3 waits in a receive from rank 1");
  }

  @Test
  void aLongWaitIsLoggedOnBothRanksIfOneNeverSubscribed() {
    List<String> lines = new ArrayList<>();
    Logger logger = Logger.getLogger("io.nm4j");
    logger.setFilter(record -> !lines.add(record.getMessage()));
    try {
      zero.barrier().subscribe(null, _ -> {});
      one.barrier().subscribe(null, _ -> {});
      var _ = two.barrier();
      job.network.run(Duration.ofSeconds(11));
    } finally {
      logger.setFilter(null);
    }

    assertThat(lines)
        .contains("rank 0 of 3 has waited 10 s in collective 1, barrier(), for rank 2")
        .anyMatch(
            line -> line.contains("barrier(), which rank 2 has called but never subscribed to"));
  }

  private <T> T await(Mono<T> call) {
    CompletableFuture<T> result = call.toFuture();
    job.network.await(result::isDone);
    return result.join();
  }

  private static MemorySegment filled(int length, int value) {
    return ofArray(new byte[length]).fill((byte) value);
  }
}
