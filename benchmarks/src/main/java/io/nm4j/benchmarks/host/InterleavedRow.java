package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Quantity;
import io.nm4j.benchmarks.suite.RunContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/**
 * A row whose implementations alternate round by round, with the floor read around each round.
 *
 * @param rounds how many to keep of each contender, at each size and in each placement
 * @param fixedCount the count of every round, or 0 to fit it to the time of a round
 * @param readsFloor false if the cores are idle during a round, so that the floor is irrelevant
 */
record InterleavedRow(
    String name,
    Quantity quantity,
    List<Integer> sizes,
    List<Implementation> implementations,
    int rounds,
    int fixedCount,
    boolean readsFloor)
    implements HostRow {

  /** A round takes from half of this to all of it. */
  private static final Duration ROUND = Duration.ofMillis(160);

  /** Short, so that the start and the end of a round are compiled too. */
  private static final Duration WARM_UP_ROUND = Duration.ofMillis(20);

  private static final int WARM_UP_ROUNDS_IN_A_FIXED_ONE = 16;
  private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(10);

  /** Frees the cores for the JIT compiler, and lets threads sleep as they do between rounds. */
  private static final Duration WARM_UP_PAUSE = Duration.ofMillis(8);

  private static final Duration WAIT_FOR_CORES_TO_MOVE = Duration.ofMillis(30);

  /** The time allowed, as a multiple of what the rounds of one placement take. */
  private static final double MAX_TIME_FACTOR = 2.5;

  @Override
  public void measure(RunContext run, Host host, LatencyFloor floor)
      throws IOException, InterruptedException {
    var scheduler = new RoundScheduler<BenchmarkCase>(rounds);
    try {
      for (Implementation implementation : implementations) {
        try {
          warmUp(run, host, implementation).forEach(scheduler::add);
        } catch (IOException e) {
          drop(run, scheduler, implementation, e);
        }
      }
      interleave(run, floor, scheduler);
      for (BenchmarkCase benchmark : scheduler.all()) {
        try {
          benchmark.implementation.check(benchmark.size);
        } catch (IOException e) {
          run.missing(
              benchmark.implementation.name() + " in " + name,
              "its payloads failed the check: " + e.getMessage());
        }
      }
    } finally {
      implementations.forEach(Implementation::close);
    }
  }

  private List<BenchmarkCase> warmUp(RunContext run, Host host, Implementation implementation)
      throws IOException, InterruptedException {
    long begun = System.nanoTime();
    implementation.start(host);
    List<BenchmarkCase> benchmarks =
        sizes.stream().map(size -> new BenchmarkCase(implementation, size, fixedCount)).toList();
    if (run.isSmokeTest()) {
      return benchmarks;
    }
    long deadline = System.nanoTime() + LONGEST_WARM_UP.toNanos();
    do {
      for (BenchmarkCase benchmark : benchmarks) {
        if (readsFloor && fixedCount > 0) {
          var _ =
              implementation.runRound(benchmark.size, fixedCount / WARM_UP_ROUNDS_IN_A_FIXED_ONE);
        } else {
          var _ = benchmark.runRound(WARM_UP_ROUND);
        }
        Thread.sleep(WARM_UP_PAUSE);
      }
    } while (implementation.isWarmingUp() && System.nanoTime() - deadline < 0);
    double seconds = (System.nanoTime() - begun) / 1e9;
    String who = name + ": " + implementation.name();
    run.progress(String.format(Locale.ROOT, "%s is warm after %.1f s", who, seconds));
    return benchmarks;
  }

  private void interleave(
      RunContext run, LatencyFloor floor, RoundScheduler<BenchmarkCase> scheduler)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    for (BenchmarkCase benchmark : scheduler.all()) {
      round(run, floor, scheduler, benchmark, read(floor));
    }
    double forOnePlacement = (double) rounds * (System.nanoTime() - start);
    while (!run.isSmokeTest() && !(readsFloor && scheduler.hasBothPlacements())) {
      double used = (System.nanoTime() - start) / forOnePlacement;
      if (used > MAX_TIME_FACTOR
          || (scheduler.hasAllThatAppeared() && (!readsFloor || used > MAX_TIME_FACTOR / 2))) {
        return;
      }
      double before = read(floor);
      BenchmarkCase benchmark = scheduler.next(Placement.of(before, before));
      if (benchmark != null) {
        round(run, floor, scheduler, benchmark, before);
      } else {
        Thread.sleep(WAIT_FOR_CORES_TO_MOVE);
      }
    }
  }

  private void round(
      RunContext run,
      LatencyFloor floor,
      RoundScheduler<BenchmarkCase> scheduler,
      BenchmarkCase benchmark,
      double before)
      throws IOException, InterruptedException {
    if (!scheduler.all().contains(benchmark)) {
      return;
    }
    double nanos;
    try {
      nanos = run.isSmokeTest() ? benchmark.runSmokeRound() : benchmark.runRound(ROUND);
    } catch (IOException e) {
      drop(run, scheduler, benchmark.implementation, e);
      return;
    }
    String contender = benchmark.implementation.name();
    double value = quantity.of(nanos, benchmark.size);
    double after = read(floor);
    var result =
        new Measurement(
            name, contender, benchmark.size, value, quantity.unit(), before, after, false);
    scheduler.completed(benchmark, result.placement());
    run.record(result);
  }

  private double read(LatencyFloor floor) throws IOException, InterruptedException {
    return readsFloor ? floor.read() : 0;
  }

  private void drop(
      RunContext run,
      RoundScheduler<BenchmarkCase> scheduler,
      Implementation implementation,
      IOException why) {
    scheduler.removeIf(benchmark -> benchmark.implementation == implementation);
    implementation.close();
    run.missing(implementation.name() + " in " + name, String.valueOf(why.getMessage()));
  }
}
