package io.nm4j.cli;

import io.nm4j.cli.launch.Job;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "run",
    description = {
      "Starts the ranks of a job on this host.",
      "The first rank to fail ends the job and gives its exit status."
    },
    sortOptions = false,
    abbreviateSynopsis = true,
    footer = "%nExample:%n  nm4j run -n 4 -Xmx256m examples/WordCount.java README.md")
final class RunCommand implements Callable<Integer> {
  private static final int MAX_RANKS = 4096;

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  CommandSpec spec;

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

  @Mixin ProgramOptions program = new ProgramOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    if (size < 1 || size > MAX_RANKS) {
      throw new ParameterException(
          spec.commandLine(), "-n is %d; it must be from 1 to %d".formatted(size, MAX_RANKS));
    }
    Duration limit = TimeOption.parse(spec, "--timeout", timeout);
    return Job.run(program.program(), size, tagged, limit);
  }
}
