package io.nm4j.cli;

import io.nm4j.NodeUrl;
import io.nm4j.cli.bench.PortReport;
import io.nm4j.cli.launch.Job;
import io.nm4j.cli.launch.JobOptions;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description =
        "Checks and measures each pair of RDMA ports between two hosts, and writes a report.",
    footer = {"%nExample:", "  a$ nm4j report --serve", "  b$ nm4j report URL"})
final class ReportCommand extends Subcommand {
  @Parameters(
      paramLabel = "URL",
      arity = "0..1",
      description = "What --serve printed on the other host.")
  @Nullable String peer;

  @Option(names = "--serve", description = "Print a URL, and be the far side of one report.")
  boolean serve;

  @Option(
      names = "--out",
      paramLabel = "FILE",
      description = "Where to write it. Default: nm4j-report.txt.")
  Path out = Path.of("nm4j-report.txt");

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "How long each measurement takes. Default: 500ms.")
  String time = "500ms";

  @Mixin JvmOptions jvm = new JvmOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    require(serve == (peer == null), "give --serve on one host, and its URL on the other");
    require(
        !serve || !(wasGiven("--out") || wasGiven("--time")),
        "--serve follows its caller: give --out and --time to the other side");
    List<String> arguments = List.of();
    if (peer != null) {
      try {
        arguments =
            List.of(
                NodeUrl.parse(peer).encode(), out.toString(), parseTime("--time", time).toString());
      } catch (IllegalArgumentException e) {
        throw usageError("bad URL: " + e.getMessage());
      }
    }
    return Job.run(
        Program.of(PortReport.class, jvm.toList(), arguments), JobOptions.of(1, Duration.ZERO));
  }
}
