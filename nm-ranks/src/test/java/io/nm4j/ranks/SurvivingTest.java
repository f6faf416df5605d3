package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.PeerLostException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import reactor.core.publisher.Mono;

/** Ranks die at random moments of collectives, agreements and shrinks, in virtual time. */
class SurvivingTest {
  private static final int SEEDS =
      Integer.getInteger("seeds", Boolean.getBoolean("full.size") ? 3000 : 150);
  private static final int STEPS = 4;

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void survivorsAlwaysAgreeAndNeverHang() {
    long first = Long.getLong("seed", 0);
    for (long seed = first; seed < first + SEEDS; seed++) {
      try {
        new Run(seed).check();
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("replay with -Dtest=SurvivingTest -Dseeds=1 -Dseed=" + seed, e);
      }
    }
  }

  @Test
  void shrinkFreesARankThatWaitsForOneThatHasMovedOn() {
    SimulatedJob job = job(3);
    job.network.kill(2);
    var receive = job.worlds.get(1).receiveInto(0, 1, MemorySegment.NULL).toFuture();
    var failures = job.worlds.get(0).failures().next().toFuture();
    job.network.await(failures::isDone);

    var first = job.worlds.get(0).shrink().toFuture();
    job.network.await(receive::isDone);
    var second = job.worlds.get(1).shrink().toFuture();
    job.network.await(() -> first.isDone() && second.isDone());

    assertThat(failures.join()).isEqualTo(2);
    assertThat(receive.exceptionNow())
        .isInstanceOf(PeerLostException.class)
        .hasMessageContaining("shrink");
    assertThat(List.of(first.join(), second.join()))
        .map(World::toString)
        .containsExactly("rank 0 of 2", "rank 1 of 2");
  }

  @Test
  void withNoLossTheWorldGoesOnAndAMixOfCallsIsNamed() {
    SimulatedJob job = job(2);
    var agreed =
        job.worlds.stream()
            .map(
                world ->
                    world
                        .agree(world.rank() == 0)
                        .flatMap(flag -> world.barrier().thenReturn(flag))
                        .toFuture())
            .toList();
    job.network.run(Duration.ofSeconds(1));
    var mixed =
        List.of(job.worlds.get(0).agree(true).toFuture(), job.worlds.get(1).shrink().toFuture());
    job.network.run(Duration.ofSeconds(1));

    assertThat(agreed).map(CompletableFuture::resultNow).containsOnly(false);
    assertThat(mixed)
        .map(CompletableFuture::exceptionNow)
        .allMatch(
            e ->
                e instanceof CollectiveException && e.getMessage().contains("some called agree()"));
  }

  @Test
  void aRankThatHasClosedItsWorldCountsAsGoneButNotAsLost() {
    SimulatedJob job = job(3);
    var split = job.worlds.stream().map(world -> world.split(0, 0).toFuture()).toList();
    job.network.run(Duration.ofSeconds(1));
    var failures = split.get(1).join().failures().collectList().toFuture();

    SimulatedJob.close(split.get(0).join());
    var shrunk = split.stream().skip(1).map(world -> world.join().shrink().toFuture()).toList();
    job.network.run(Duration.ofSeconds(1));
    SimulatedJob.close(split.get(1).join());
    job.network.run(Duration.ofSeconds(1));

    assertThat(shrunk).map(it -> it.resultNow().size()).containsOnly(2);
    assertThat(failures.resultNow()).isEmpty();
  }

  private static SimulatedJob job(int size) {
    return new SimulatedJob(new SplittableRandom(1), size, () -> Map.of("peer.timeout", "1s"));
  }

  /** Each rank does a few steps of work, agrees on whether they went well, and shrinks if not. */
  private static final class Run {
    private final SplittableRandom random;
    private final SimulatedJob job;
    private final List<List<String>> histories = new ArrayList<>();
    private final BitSet dead = new BitSet();
    private final List<CompletableFuture<Void>> programs = new ArrayList<>();
    private int calls;

    Run(long seed) {
      random = new SplittableRandom(seed);
      job =
          new SimulatedJob(
              random.split(), random.nextInt(2, 11), () -> Map.of("peer.timeout", "1s"));
    }

    void check() {
      List<CollectiveCall> work =
          Stream.generate(() -> CollectiveCall.choose(random::nextInt, 1))
              .filter(
                  call ->
                      call.kind() != CollectiveCall.Kind.SPLIT
                          && call.kind() != CollectiveCall.Kind.SEND_RECEIVE)
              .limit(2 * STEPS)
              .toList();
      for (World world : job.worlds) {
        histories.add(new ArrayList<>());
        programs.add(
            program(world, world.rank(), work, 0).doOnTerminate(() -> leave(world)).toFuture());
      }
      for (int deaths = random.nextInt(job.worlds.size()); deaths > 0; deaths--) {
        int until = calls + random.nextInt(2 * job.worlds.size());
        job.network.await(() -> calls >= until || allEnded());
        job.network.run(Duration.ofNanos(random.nextLong(1L << random.nextInt(8, 21))));
        // Most often the coordinator.
        int victim =
            random.nextBoolean() ? dead.nextClearBit(0) : random.nextInt(job.worlds.size());
        dead.set(victim);
        job.network.kill(victim);
      }
      job.network.await(this::allEnded);

      List<String> longest = Collections.max(histories, Comparator.comparingInt(List::size));
      for (int rank = 0; rank < programs.size(); rank++) {
        assertThat(longest.subList(0, histories.get(rank).size()))
            .as("what rank %d learned, even if it died", rank)
            .isEqualTo(histories.get(rank));
        if (!dead.get(rank)) {
          programs.get(rank).join();
          assertThat(histories.get(rank)).isEqualTo(longest);
        }
      }
    }

    private void leave(World world) {
      if (random.nextBoolean()) {
        SimulatedJob.close(world);
      }
    }

    private boolean allEnded() {
      return IntStream.range(0, programs.size())
          .allMatch(rank -> dead.get(rank) || programs.get(rank).isDone());
    }

    private Mono<Void> program(World world, int jobRank, List<CollectiveCall> work, int step) {
      if (step == STEPS) {
        return Mono.empty();
      }
      return Mono.defer(() -> counted(work.get(2 * step).on(world)))
          .then(Mono.defer(() -> counted(work.get(2 * step + 1).on(world))))
          .thenReturn(true)
          .onErrorReturn(PeerLostException.class, false)
          .flatMap(
              ok ->
                  counted(world.agree(ok))
                      .doOnNext(all -> assertThat(ok || !all).as("a false counts").isTrue()))
          .doOnNext(all -> histories.get(jobRank).add("agreed " + all))
          .flatMap(
              all ->
                  all
                      ? Mono.just(world)
                      : counted(world.shrink())
                          .doOnNext(it -> histories.get(jobRank).add(members(it))))
          .flatMap(next -> program(next, jobRank, work, step + 1));
    }

    private <T> Mono<T> counted(Mono<T> call) {
      calls++;
      return call;
    }

    private String members(World world) {
      List<Integer> ranks =
          IntStream.range(0, world.size())
              .mapToObj(rank -> job.worlds.get(world.job().rank).rankOf(world.gate(rank)))
              .toList();
      assertThat(ranks)
          .isSorted()
          .containsAll(
              IntStream.range(0, job.worlds.size()).filter(it -> !dead.get(it)).boxed().toList());
      return ranks.toString();
    }
  }
}
