package io.nm4j.cli;

import io.nm4j.cli.bench.Bench;
import io.nm4j.cli.bench.Plan;
import io.nm4j.cli.launch.ClassPath;
import io.nm4j.cli.launch.Job;
import io.nm4j.cli.launch.Program;
import io.nm4j.core.setting.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "bench",
    description = "Measures the path between two processes on this host, through the public API.",
    sortOptions = false,
    abbreviateSynopsis = true,
    footer = "%nExample:%n  nm4j bench latency --driver shm --size 8")
final class BenchCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  CommandSpec spec;

  @Parameters(paramLabel = "MEASURE", description = "latency, rate or bandwidth.")
  Plan.Measure measure = Plan.Measure.LATENCY;

  @Option(
      names = "--size",
      paramLabel = "S",
      description = "The size of a message. Default: 8 B, 64 B and 1 MiB for the three measures.")
  @Nullable String size;

  @Option(
      names = "--api",
      paramLabel = "A",
      description = {
        "decoder (default): a Flux each way, with an encoder and a decoder.",
        "message: heap Messages; for latency, a send for each.",
        "block: block() on each send and receive.",
        "allreduce: the latency of allReduce."
      })
  Plan.Api api = Plan.Api.DECODER;

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "How long to warm up at least, and then how long to measure. Default: 2s.")
  String time = "2s";

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Mixin JvmOptions jvm = new JvmOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    long bytes = size == null ? measure.usualSize() : read("--size", size, Units::size);
    Duration length = read("--time", time, Units::duration);
    Plan plan;
    try {
      plan = new Plan(measure, api, bytes, length, json);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
    var program =
        new Program(Bench.class.getName(), ClassPath.tool(), jvm.toList(), plan.toArguments());
    return Job.run(program, 2, false, Duration.ZERO);
  }

  private <T> T read(String option, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(
          spec.commandLine(),
          "bad value \"%s\" for %s: %s".formatted(text, option, e.getMessage()),
          e);
    }
  }
}
