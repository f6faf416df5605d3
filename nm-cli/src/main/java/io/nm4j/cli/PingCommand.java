package io.nm4j.cli;

import io.nm4j.cli.query.Ping;
import io.nm4j.core.setting.Units;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "ping",
    description = {
      "Says whether a node answers, over which driver, and how soon.",
      "The status is 0 if every ping was answered, and otherwise 1."
    },
    sortOptions = false,
    abbreviateSynopsis = true,
    footer =
        "%nExamples:%n  nm4j ping - < node.url%n  NM4J_SECRET=$secret nm4j ping --size 1m nm4j://orders:7000")
final class PingCommand implements Callable<Integer> {
  private static final int MAX_PINGS = 1_000_000;
  private static final long MAX_SIZE = 16 << 20;

  /** A node hangs up on a probe that is silent for much longer. */
  private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  CommandSpec spec;

  @Option(
      names = {"-c", "--count"},
      paramLabel = "N",
      description = "How many pings. Default: 4.")
  int count = 4;

  @Option(
      names = {"-i", "--interval"},
      paramLabel = "TIME",
      description = "The pause between them. Default: 200ms.")
  String interval = "200ms";

  @Option(
      names = {"-s", "--size"},
      paramLabel = "S",
      description = "The bytes to send each way. Default: 8.")
  String size = "8";

  @Mixin TargetOptions target = new TargetOptions();

  @Override
  public Integer call() throws InterruptedException {
    require(
        count >= 1 && count <= MAX_PINGS,
        "--count is %d; it must be from 1 to %d".formatted(count, MAX_PINGS));
    Duration pause = TimeOption.parse(spec, "--interval", interval);
    require(
        pause.compareTo(MAX_INTERVAL) <= 0,
        "--interval is " + interval + "; it can be 1min at most");
    Ping ping = new Ping(count, pause);
    if (target.unconnected) {
      require(
          !spec.commandLine().getParseResult().hasMatchedOption("--size"),
          "--size needs a connection; a management datagram always has 256 bytes");
      return target.run(ping::unconnected);
    }
    int bytes = bytes();
    return target.run((probe, text) -> ping.connected(probe, bytes, text));
  }

  private int bytes() {
    try {
      long bytes = Units.size(size);
      require(
          bytes >= 1 && bytes <= MAX_SIZE,
          "--size is %s; it must be from 1 B to %s".formatted(size, Units.formatSize(MAX_SIZE)));
      return (int) bytes;
    } catch (IllegalArgumentException e) {
      throw new ParameterException(
          spec.commandLine(), "bad value \"%s\" for --size: %s".formatted(size, e.getMessage()), e);
    }
  }

  private void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new ParameterException(spec.commandLine(), otherwise);
    }
  }
}
