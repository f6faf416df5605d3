package io.nm4j.benchmarks.micro;

import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.model.Unit;
import io.nm4j.benchmarks.suite.RunContext;
import io.nm4j.benchmarks.suite.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs this package's benchmarks, each case in a JVM of its own. An iteration is a round. */
public final class MicroSuite implements Suite {
  private static final String COST = "driver-cost";
  private static final String GARBAGE = "driver-garbage";
  private static final String PACKING = "packing";
  private static final String MATCHING = "matching";
  private static final String DECODER = "nm4j decoder";
  private static final int SIZE = Long.BYTES;

  @Override
  public String name() {
    return "micro";
  }

  @Override
  public List<String> rows() {
    return List.of(COST, GARBAGE, PACKING, MATCHING);
  }

  @Override
  public List<Target> targets() {
    String own = "ibverbs, own cost";
    return List.of(
        Target.of(own, "one send plus one receive", COST, SIZE, DECODER, List.of(), AT_MOST, 150),
        Target.of(own, "allocated for them", GARBAGE, SIZE, DECODER, List.of(), AT_MOST, 0),
        Target.of(
            "matching",
            "10 busy tags among 1,000,000, against 10 alone",
            MATCHING,
            SIZE,
            matcher("hot", 1_000_000),
            List.of(matcher("hot", 10)),
            AT_MOST,
            1.25));
  }

  @Override
  public void measure(RunContext run) throws IOException {
    if (run.wants(COST) || run.wants(GARBAGE)) {
      for (RunResult result : jmh(run, DriverCost.class)) {
        String contender = "nm4j " + result.getParams().getParam("style");
        recordTimes(run, result, COST, contender, SIZE);
        recordGarbage(run, result, contender);
      }
    }
    if (run.wants(PACKING)) {
      for (RunResult result : jmh(run, Packing.class)) {
        recordTimes(
            run, result, PACKING, DECODER, Long.parseLong(result.getParams().getParam("size")));
      }
    }
    if (run.wants(MATCHING)) {
      for (RunResult result : jmh(run, Matching.class)) {
        BenchmarkParams params = result.getParams();
        String contender =
            matcher(params.getParam("tags"), Integer.parseInt(params.getParam("pending")));
        recordTimes(run, result, MATCHING, contender, SIZE);
      }
    }
  }

  private static String matcher(String tags, int pending) {
    return String.format(Locale.ROOT, "nm4j, %s tags of %,d", tags, pending);
  }

  private static void recordTimes(
      RunContext run, RunResult result, String row, String contender, long size) {
    for (IterationResult round : rounds(run, row, result)) {
      double nanos = round.getPrimaryResult().getScore();
      run.record(Measurement.of(row, contender, size, nanos, Unit.NANOSECONDS));
    }
  }

  /** Rounded to a tenth of a byte, which hides what JMH and the timers allocate. */
  private static void recordGarbage(RunContext run, RunResult result, String contender) {
    for (IterationResult round : rounds(run, GARBAGE, result)) {
      var allocated = round.getSecondaryResults().get("gc.alloc.rate.norm");
      // The profiler leaves the figure out if nothing at all was allocated.
      double bytes = allocated == null ? 0 : Math.round(10 * allocated.getScore()) / 10.0;
      run.record(Measurement.of(GARBAGE, contender, SIZE, bytes, Unit.BYTES));
    }
  }

  private static List<IterationResult> rounds(RunContext run, String row, RunResult result) {
    List<IterationResult> rounds = new ArrayList<>();
    if (run.wants(row)) {
      result.getBenchmarkResults().forEach(fork -> rounds.addAll(fork.getIterationResults()));
    }
    return rounds;
  }

  private static Collection<RunResult> jmh(RunContext run, Class<?> benchmark) throws IOException {
    String log = run.scratch().resolve("jmh-" + benchmark.getSimpleName() + ".log").toString();
    run.progress("JMH: " + benchmark.getSimpleName());
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(benchmark.getName())
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.NANOSECONDS)
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .output(log);
    if (run.isSmokeTest()) {
      options.forks(0).warmupIterations(0).measurementIterations(1);
      options.measurementTime(TimeValue.milliseconds(20)).param("pending", "10", "1000");
    } else {
      options.forks(1).jvmArgs("--enable-native-access=ALL-UNNAMED", "-Xms2g", "-Xmx2g");
      options.warmupIterations(3).warmupTime(TimeValue.milliseconds(700));
      options.measurementIterations(5).measurementTime(TimeValue.milliseconds(250));
    }
    try {
      return new Runner(options.build()).run();
    } catch (RunnerException e) {
      throw new IOException("JMH failed; see " + log, e);
    }
  }
}
