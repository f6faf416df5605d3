package io.nm4j.ranks;

import static io.nm4j.ranks.LocalJob.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nm4j.GateClosedException;
import io.nm4j.LimitExceededException;
import io.nm4j.NodeConfig;
import io.nm4j.core.setting.Units;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A collective that cannot end fails on every rank that waits, and says why. */
class FailedCollectivesTest {
  @Test
  void differentCallsAreNamedAndTheNextCollectiveWorks() {
    try (var job = new LocalJob(5)) {
      assertAllFail(
          job,
          world -> world.rank() == 3 ? world.barrier() : world.allReduce(new int[2], Op.SUM),
          "disagree on collective 1",
          "rank 3 called barrier()",
          "allReduce(int[2], SUM)");
      assertAllFail(
          job,
          world -> world.allReduce(new long[1], world.rank() == 0 ? Op.MIN : Op.MAX),
          "rank 0 called allReduce(long[1], MIN)");
      assertThat(job.run(world -> world.allReduce(new int[] {1}, Op.SUM).block()[0]))
          .containsOnly(5);
    }
  }

  @Test
  void differentLengthsAreNamedEvenWhereTheyChooseDifferentAlgorithms() {
    try (var job = new LocalJob(6)) {
      assertAllFail(
          job,
          world -> world.allReduce(new double[world.rank() == 4 ? 100_000 : 1], Op.SUM),
          "double[1]",
          "rank 4 called allReduce(double[100000], SUM)");
    }
  }

  @Test
  void ranksThatOnlyWaitForEachOtherFindOut() {
    try (var job = new LocalJob(2)) {
      assertAllFail(
          job,
          world -> world.broadcast(null, 1 - world.rank()),
          "rank 0 called broadcast(root 1), but rank 1 called broadcast(root 0)");
    }
  }

  @Test
  void aRankThatHasFinishedAnotherCallTellsTheOneThatWaits() {
    try (var job = new LocalJob(3)) {
      // Rank 2 sends its part to rank 1 and is done, while rank 0 waits for it.
      job.world(2).gather(new byte[1], 1).block(PATIENCE);
      assertThat(catchThrowable(() -> job.world(0).gather(new byte[1], 0).block(PATIENCE)))
          .isInstanceOf(CollectiveException.class)
          .hasMessageContaining("rank 2 called gather(root 1)");
    }
  }

  @Test
  void anOperationThatThrowsFailsItsRankAndTheOthersHearOfIt() {
    try (var job = new LocalJob(4)) {
      List<Throwable> errors =
          errors(job, world -> world.allReduce(new int[1], Op.ofInts((_, _) -> 1 / world.rank())));
      assertThat(errors.get(0)).isInstanceOf(ArithmeticException.class);
      assertThat(errors.get(2))
          .isInstanceOf(CollectiveException.class)
          .hasMessageContainingAll("rank 0 failed in allReduce", "by zero");
    }
  }

  @Test
  void whatIsWrittenAfterACancelReachesNoOne() {
    try (var job = new LocalJob(3)) {
      byte[] data = new byte[1 << 20];
      var sending = job.world(0).broadcast(data, 0).toFuture();
      sending.cancel(true);
      Arrays.fill(data, (byte) 1);
      assertThat(
              LocalJob.atOnce(
                  job.worlds.subList(1, 3),
                  world -> catchThrowable(() -> world.broadcast(null, 0).block())))
          .allSatisfy(error -> assertThat(error).hasMessage("rank 0 cancelled broadcast(root 0)"));
    }
  }

  @Test
  void aRankThatClosesFailsThoseThatNeverTalkToIt() {
    var lazy = NodeConfig.defaults().with("join.preconnect", "0");
    try (var job = new LocalJob(8, lazy)) {
      job.run(world -> world.allReduce(new int[1], Op.SUM).block());
      job.world(5).close();
      assertThat(errors(job, world -> world.allReduce(new int[1], Op.SUM)))
          .allSatisfy(error -> assertThat(error).isInstanceOf(GateClosedException.class));
    }
  }

  @Test
  void closingASplitWorldFailsItsOtherRanksAndNotItsParent() {
    try (var job = new LocalJob(3)) {
      List<World> split = job.run(world -> world.split(0, 0).block());
      split.get(1).close();
      assertThat(LocalJob.atOnce(split, world -> catchThrowable(() -> world.barrier().block())))
          .allSatisfy(error -> assertThat(error).isInstanceOf(GateClosedException.class));
      assertThat(catchThrowable(() -> split.get(0).sendReceive(new byte[0], -1, 1).block(PATIENCE)))
          .hasMessageContaining("rank 1 left before the end of sendReceive()");
      assertThat(job.run(world -> world.allReduce(new int[] {1}, Op.SUM).block()[0]))
          .containsOnly(3);
    }
  }

  @Test
  void closeIsNoBarrierAndFailsThePendingCollectives() {
    try (var job = new LocalJob(2)) {
      var pending = job.world(0).barrier().toFuture();
      job.world(0).close();
      assertThat(pending)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(GateClosedException.class);
    }
  }

  @Test
  void splitIsRefusedBeforeItsTagSpacesReachThoseOfServices() {
    int limit = 8_388_589;
    try (var job = new LocalJob(1)) {
      World world = job.world(0);
      Job spaces = world.job();
      for (int calls = 1; calls < limit; calls++) {
        spaces.newSpace();
      }
      World last = world.split(0, 0).block(PATIENCE);

      for (int tries = 0; tries < 20; tries++) {
        assertThatIllegalStateException()
            .isThrownBy(() -> world.split(0, 0))
            .withMessageContaining("split " + limit + " times");
      }
      assertThat(last.allReduce(new int[] {7}, Op.SUM).block(PATIENCE)).containsExactly(7);
      assertThat(world.allReduce(new int[] {7}, Op.SUM).block(PATIENCE)).containsExactly(7);
    }
  }

  @Test
  void aRankThatRunsFarAheadOfAWantedCallIsRefusedByName() {
    try (var job = new LocalJob(2)) {
      var wanted = job.world(1).sendReceive(new byte[0], World.NO_RANK, 0).toFuture();
      byte[] data = new byte[2000];
      var flood =
          Flux.range(0, 40_000)
              .concatMap(_ -> job.world(0).broadcast(data, 0))
              .onErrorComplete()
              .subscribe();
      assertThat(wanted)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(LimitExceededException.class)
          .withMessageContaining("more than " + Units.formatSize(PeerEndpoint.UNEXPECTED_LIMIT));
      flood.dispose();
    }
  }

  private static void assertAllFail(LocalJob job, Function<World, Mono<?>> call, String... words) {
    assertThat(errors(job, call))
        .allSatisfy(
            error ->
                assertThat(error)
                    .isInstanceOf(CollectiveException.class)
                    .hasMessageContainingAll(words));
  }

  private static List<Throwable> errors(LocalJob job, Function<World, Mono<?>> call) {
    return job.run(world -> catchThrowable(() -> call.apply(world).block()));
  }
}
