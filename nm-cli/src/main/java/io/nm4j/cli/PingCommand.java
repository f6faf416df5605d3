package io.nm4j.cli;

import io.nm4j.cli.query.Ping;
import io.nm4j.core.setting.Units;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "ping",
    description = {
      "Says whether a node answers, over which driver, and how soon.",
      "The status is 0 if every ping was answered, and otherwise 1."
    },
    footer =
        "%nExamples:%n  nm4j ping - < node.url%n  NM4J_SECRET=$secret nm4j ping --size 1m nm4j://orders:7000")
final class PingCommand extends Subcommand {
  private static final int MAX_PINGS = 1_000_000;
  private static final long MAX_SIZE = 16 << 20;

  /** A node closes a diagnostic connection that is idle for 2 minutes. */
  private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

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
    Duration pause = parseTime("--interval", interval);
    require(
        pause.compareTo(MAX_INTERVAL) <= 0,
        "--interval is " + interval + "; it can be 1min at most");
    Ping ping = new Ping(count, pause);
    if (target.unconnected) {
      require(
          !wasGiven("--size"),
          "--size needs a connection; a management datagram always has 256 bytes");
      return target.run(this, ping::unconnected);
    }
    long bytes = parse("--size", size, Units::size);
    require(
        bytes >= 1 && bytes <= MAX_SIZE,
        "--size is %s; it must be from 1 B to %s".formatted(size, Units.formatSize(MAX_SIZE)));
    return target.run(this, (client, text) -> ping.connected(client, (int) bytes, text));
  }
}
