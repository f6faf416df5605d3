package io.nm4j.benchmarks.host;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Placement;
import io.nm4j.benchmarks.model.Quantity;
import io.nm4j.benchmarks.suite.RunContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * A row whose implementations alternate round by round, with the floor read around each round.
 *
 * @param rounds how many to keep of each contender, at each size and in each placement
 * @param fixedCount the count of every round, or 0 to fit it to the time of a round
 * @param readsFloor false if the cores are idle during a round, so that the floor is irrelevant
 * @param timeLimit after which no more rounds start, once every contender has had one
 */
record InterleavedRow(
    String name,
    Quantity quantity,
    List<Integer> sizes,
    List<Implementation> implementations,
    int rounds,
    int fixedCount,
    boolean readsFloor,
    Duration timeLimit)
    implements HostRow {

  /** A round takes from half of this to all of it. */
  private static final Duration ROUND = Duration.ofMillis(100);

  /** Short, so that the start and the end of a round are compiled too. */
  private static final Duration WARM_UP_ROUND = Duration.ofMillis(20);

  private static final int WARM_UP_ROUNDS_IN_A_FIXED_ONE = 16;
  private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(8);

  /** Frees the cores for the JIT compiler, and lets threads sleep as they do between rounds. */
  private static final Duration WARM_UP_PAUSE = Duration.ofMillis(8);

  private static final Duration WAIT_FOR_CORES_TO_MOVE = Duration.ofMillis(30);

  /** The time allowed, as a multiple of what the rounds of one placement take. */
  private static final double MAX_TIME_FACTOR = 2.5;

  @Override
  public void measure(RunContext run, Host host, LatencyFloor floor)
      throws IOException, InterruptedException {
    var scheduler = new RoundScheduler<BenchmarkCase>(rounds);
    for (Implementation implementation : implementations) {
      try {
        implementation.start(host);
        sizes.forEach(size -> scheduler.add(new BenchmarkCase(implementation, size, fixedCount)));
      } catch (IOException e) {
        drop(run, scheduler, implementation, e);
      }
    }
    if (!run.isSmokeTest()) {
      warmUp(run, scheduler);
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
  }

  /** A case whose count is fitted needs one round for that, even if it has nothing to compile. */
  private void warmUp(RunContext run, RoundScheduler<BenchmarkCase> scheduler)
      throws InterruptedException {
    if (fixedCount == 0) {
      warmUpOnce(run, scheduler, _ -> true);
    }
    long deadline = System.nanoTime() + LONGEST_WARM_UP.toNanos();
    Predicate<BenchmarkCase> cold = benchmark -> benchmark.implementation.isWarmingUp();
    while (scheduler.all().stream().anyMatch(cold)) {
      if (System.nanoTime() - deadline > 0) {
        run.progress(name + ": the warm-up ends with a JIT compiler still busy");
        return;
      }
      warmUpOnce(run, scheduler, cold);
    }
  }

  private void warmUpOnce(
      RunContext run, RoundScheduler<BenchmarkCase> scheduler, Predicate<BenchmarkCase> wanted)
      throws InterruptedException {
    for (BenchmarkCase benchmark : scheduler.all()) {
      if (!wanted.test(benchmark) || !scheduler.all().contains(benchmark)) {
        continue;
      }
      Implementation implementation = benchmark.implementation;
      try {
        var _ =
            fixedCount > 0
                ? implementation.runRound(
                    benchmark.size, fixedCount / WARM_UP_ROUNDS_IN_A_FIXED_ONE)
                : benchmark.runRound(WARM_UP_ROUND);
      } catch (IOException e) {
        drop(run, scheduler, implementation, e);
      }
      Thread.sleep(WARM_UP_PAUSE);
    }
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
          || System.nanoTime() - start > timeLimit.toNanos()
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
    run.missing(implementation.name() + " in " + name, String.valueOf(why.getMessage()));
  }
}
