package io.nm4j.cli;

import io.nm4j.cli.launch.AotCache;
import io.nm4j.cli.launch.Job;
import io.nm4j.cli.launch.JobOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = {
      "Starts the ranks of a job on this host.",
      "The first rank to fail ends the job and gives its exit status."
    },
    footer = "%nExample:%n  nm4j run -n 4 -Xmx256m examples/WordCount.java README.md")
final class RunCommand extends Subcommand {
  private static final int MAX_RANKS = 4096;

  @Option(
      names = {"-n", "-np"},
      paramLabel = "N",
      description = "The number of ranks. Default: 1.")
  int size = 1;

  @Option(names = "--tag-output", description = "Start each line of output with its rank.")
  boolean tagged;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "End the job with status 124 after a time such as 90s or 5min.")
  String timeout = "0";

  @Option(
      names = "--keep-going",
      description = "Let the other ranks carry on when one fails. The job fails only if all do.")
  boolean keepGoing;

  @Option(
      names = "--trace",
      paramLabel = "FILE",
      description = "Write one timeline of all ranks, which Perfetto opens.")
  @Nullable Path trace;

  @Mixin ProgramOptions program = new ProgramOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    require(
        size >= 1 && size <= MAX_RANKS,
        "-n is %d; it must be from 1 to %d".formatted(size, MAX_RANKS));
    Duration limit = parseTime("--timeout", timeout);
    AotCache cache = AotCache.open();
    int status =
        Job.run(program.program(), cache, new JobOptions(size, tagged, limit, keepGoing, trace));
    cache.buildIfMissing(); // Only now, so that it takes no core from the ranks.
    return status;
  }
}
