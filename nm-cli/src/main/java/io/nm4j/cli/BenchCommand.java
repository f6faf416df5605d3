package io.nm4j.cli;

import io.nm4j.NodeUrl;
import io.nm4j.cli.bench.Bench;
import io.nm4j.cli.bench.BenchClient;
import io.nm4j.cli.bench.BenchPlan;
import io.nm4j.cli.bench.BenchServer;
import io.nm4j.cli.launch.Job;
import io.nm4j.cli.launch.JobOptions;
import io.nm4j.cli.launch.Program;
import io.nm4j.core.setting.Units;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bench",
    description = "Measures the path between two processes or two hosts, through the public API.",
    footer = {
      "%nExample:",
      "  nm4j bench latency --driver shm --size 8",
      "%nBetween two hosts:",
      "  a$ nm4j bench --serve",
      "  b$ nm4j bench latency --sweep --peer URL",
      "  b$ nm4j bench bandwidth --sweep --api buffer --peer URL"
    })
final class BenchCommand extends Subcommand {
  private static final List<String> LEADER_OPTIONS =
      List.of("--size", "--sweep", "--api", "--time", "--peer", "--json");

  @Parameters(paramLabel = "MEASURE", arity = "0..1", description = "latency, rate or bandwidth.")
  BenchPlan.@Nullable Measure measure;

  @Option(
      names = "--size",
      paramLabel = "S",
      description = "The size of a message. Default: 8 B, 64 B and 1 MiB for the three measures.")
  @Nullable String size;

  @Option(names = "--sweep", description = "Measure sizes from 8 B up to --size, by default 1 MiB.")
  boolean sweep;

  @Option(
      names = "--api",
      paramLabel = "A",
      description = {
        "decoder (default): a Flux each way, with an encoder and a decoder.",
        "message: heap Messages; for latency, a send for each.",
        "block: block() on each send and receive.",
        "segment: send and receiveInto, between native segments.",
        "buffer: the same, between node.allocate buffers.",
        "allreduce: the latency of allReduce."
      })
  BenchPlan.Api api = BenchPlan.Api.DECODER;

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description =
          "How long to warm up at least, and then how long to measure. Default: 2s, or 1s for each size of a sweep.")
  @Nullable String time;

  @Option(
      names = "--serve",
      description = "Print a URL, and be the far side for whoever is given it.")
  boolean serve;

  @Option(names = "--peer", paramLabel = "URL", description = "Measure the path to a --serve.")
  @Nullable String peer;

  @Option(
      names = "--json",
      description = "Print one JSON object, or a line with one for each size.")
  boolean json;

  @Mixin JvmOptions jvm = new JvmOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (serve) {
      require(
          measure == null && LEADER_OPTIONS.stream().noneMatch(this::wasGiven),
          "--serve follows its caller: give MEASURE and its options to the other side");
      return run(BenchServer.class, 1, List.of());
    }
    var arguments = new ArrayList<>(plan().toArguments());
    if (peer == null) {
      return run(Bench.class, 2, arguments);
    }
    require(
        api != BenchPlan.Api.ALLREDUCE,
        "--api allreduce needs the ranks of one job, so it cannot have a --peer");
    try {
      arguments.add(NodeUrl.parse(peer).encode());
    } catch (IllegalArgumentException e) {
      throw usageError("bad URL for --peer: " + e.getMessage());
    }
    return run(BenchClient.class, 1, arguments);
  }

  private BenchPlan plan() {
    if (measure == null) {
      throw usageError("Missing required parameter: 'MEASURE'");
    }
    long defaultSize = sweep ? BenchPlan.DEFAULT_SWEEP_END : measure.defaultSize();
    long bytes = size == null ? defaultSize : parse("--size", size, Units::size);
    Duration defaultTime = Duration.ofSeconds(sweep ? 1 : 2);
    Duration length = time == null ? defaultTime : parse("--time", time, Units::duration);
    try {
      return new BenchPlan(measure, api, bytes, length, json, sweep);
    } catch (IllegalArgumentException e) {
      throw usageError(e.getMessage());
    }
  }

  /** The tool's own JVM has no optimising compiler, so even a single process gets a new JVM. */
  private int run(Class<?> main, int processes, List<String> arguments)
      throws IOException, InterruptedException {
    return Job.run(
        Program.of(main, jvm.toList(), arguments), JobOptions.of(processes, Duration.ZERO));
  }
}
