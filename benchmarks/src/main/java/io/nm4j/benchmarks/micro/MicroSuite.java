package io.nm4j.benchmarks.micro;

import static io.nm4j.benchmarks.model.Target.Bound.AT_MOST;

import com.google.gson.Gson;
import io.nm4j.benchmarks.host.Host;
import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.model.Target;
import io.nm4j.benchmarks.model.Unit;
import io.nm4j.benchmarks.suite.Build;
import io.nm4j.benchmarks.suite.RunContext;
import io.nm4j.benchmarks.suite.Suite;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.openjdk.jmh.Main;

/**
 * Runs this package's benchmarks, each case in a JVM of its own. An iteration is a round.
 *
 * @param builds the build under test, and then any baseline, which runs its own benchmarks
 */
public record MicroSuite(List<Build> builds) implements Suite {
  private static final String COST = "driver-cost";
  private static final String GARBAGE = "driver-garbage";
  private static final String PACKING = "packing";
  private static final String MATCHING = "matching";
  private static final String DECODER = "nm4j decoder";
  private static final int SIZE = Long.BYTES;
  private static final Duration TIMEOUT = Duration.ofMinutes(5);

  /** One case in JMH's JSON output. */
  private record Result(
      Map<String, String> params, Metric primaryMetric, Map<String, Metric> secondaryMetrics) {
    String param(String name) {
      return Objects.requireNonNull(params.get(name));
    }
  }

  /** The score of each iteration in each fork. */
  private record Metric(List<List<Double>> rawData) {}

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
    List<String> baseline = List.of(Build.BASELINE + " decoder");
    String own = "ibverbs, own cost";
    return List.of(
        Target.of(own, "one send plus one receive", COST, DECODER, baseline, AT_MOST, 0.8),
        Target.of(own, "allocated for them", GARBAGE, DECODER, List.of(), AT_MOST, 0),
        Target.of(
            "matching",
            "10 busy tags among 1,000,000, against 10 alone",
            MATCHING,
            matcher("hot", 1_000_000),
            List.of(matcher("hot", 10)),
            AT_MOST,
            1.25));
  }

  @Override
  public void measure(RunContext run) throws IOException, InterruptedException {
    if (run.wants(COST) || run.wants(GARBAGE)) {
      // Two builds alternate, so that a change in the machine's speed affects both.
      for (int turn = run.isSmokeTest() ? 1 : builds.size(); turn > 0; turn--) {
        for (Build build : builds) {
          for (Result result : jmh(run, build, DriverCost.class)) {
            String contender = build.name() + " " + result.param("style");
            recordTimes(run, result, COST, contender, SIZE);
            recordGarbage(run, result, contender);
          }
        }
      }
    }
    if (run.wants(PACKING)) {
      for (Result result : jmh(run, builds.getFirst(), Packing.class)) {
        recordTimes(run, result, PACKING, DECODER, Long.parseLong(result.param("size")));
      }
    }
    if (run.wants(MATCHING)) {
      for (Result result : jmh(run, builds.getFirst(), Matching.class)) {
        String contender = matcher(result.param("tags"), Integer.parseInt(result.param("pending")));
        recordTimes(run, result, MATCHING, contender, SIZE);
      }
    }
  }

  private static String matcher(String tags, int pending) {
    return String.format(Locale.ROOT, "nm4j, %s tags of %,d", tags, pending);
  }

  private static void recordTimes(
      RunContext run, Result result, String row, String contender, long size) {
    if (run.wants(row)) {
      for (double nanos : result.primaryMetric.rawData.getFirst()) {
        run.record(Measurement.of(row, contender, size, nanos, Unit.NANOSECONDS));
      }
    }
  }

  /** Rounded to a tenth of a byte, which hides what JMH and the timers allocate. */
  private static void recordGarbage(RunContext run, Result result, String contender) {
    // The profiler leaves out an iteration in which nothing at all was allocated.
    Metric allocated = result.secondaryMetrics.get("gc.alloc.rate.norm");
    List<Double> scores = allocated == null ? List.of() : allocated.rawData.getFirst();
    for (int i = 0; run.wants(GARBAGE) && i < result.primaryMetric.rawData.getFirst().size(); i++) {
      double bytes = i < scores.size() ? Math.round(10 * scores.get(i)) / 10.0 : 0;
      run.record(Measurement.of(GARBAGE, contender, SIZE, bytes, Unit.BYTES));
    }
  }

  private static Result[] jmh(RunContext run, Build build, Class<?> benchmark)
      throws IOException, InterruptedException {
    String name = "jmh-" + build.name().replace(' ', '-') + "-" + benchmark.getSimpleName();
    Path log = run.scratch().resolve(name + ".log");
    Path json = run.scratch().resolve(name + ".json");
    run.progress(name);
    String options =
        " -bm avgt -tu ns -prof gc -foe true -rf json "
            + (run.isSmokeTest()
                ? "-f 0 -wi 0 -i 1 -r 20ms -p pending=10,1000"
                : "-f 1 -wi 3 -w 700ms -i 4 -r 200ms");
    var arguments = new ArrayList<>(List.of((benchmark.getName() + options).split(" ")));
    arguments.addAll(List.of("-rff", json.toString()));
    // The forks inherit these options.
    List<String> heap = List.of("-Xms2g", "-Xmx2g");
    var program = new Program(Main.class.getName(), build.classPath(), heap, arguments);
    var builder = new ProcessBuilder(program.command()).redirectErrorStream(true);
    Process process = builder.redirectOutput(log.toFile()).start();
    try {
      if (!process.waitFor(TIMEOUT) || process.exitValue() != 0) {
        throw new IOException("JMH failed; see " + log);
      }
    } finally {
      Host.end(process);
    }
    return new Gson().fromJson(Files.readString(json), Result[].class);
  }
}
