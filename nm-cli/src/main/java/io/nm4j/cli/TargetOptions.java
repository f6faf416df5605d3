package io.nm4j.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nm4j.NodeConfig;
import io.nm4j.cli.query.StatusClient;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.core.setting.Units;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that {@code ping} and {@code stat} share, and their output and exit status. */
final class TargetOptions {
  private static final Pattern URL = Pattern.compile("nm4j:(\\d+:[\\w-]+|//[^\\s\"']+)");
  private static final int MAX_INPUT = 4 << 20;

  /** Queries the node, prints the answer as text, and returns it as fields for JSON. */
  interface Query {
    OutputFields run(StatusClient client, PrintWriter text)
        throws IOException, InterruptedException;
  }

  @Parameters(
      paramLabel = "URL",
      description = {
        "What node.url().encode() gave, or nm4j://host:port with the node's secret in NM4J_SECRET.",
        "- takes the first URL on standard input, and so keeps its token out of ps."
      })
  String url = "";

  @Option(
      names = "--no-connect",
      description = "Ask the management agent of the node's RDMA port, with no connection.")
  boolean unconnected;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "The peer.timeout for each answer. Default: 10s.")
  @Nullable String timeout;

  @Option(names = "--json", description = "Print one JSON object in place of the text.")
  boolean json;

  @Mixin DriverOptions node = new DriverOptions();

  @Option(
      names = "-D",
      paramLabel = "NAME=VALUE",
      description = "A setting, such as -Dnm4j.ib.gid=3.")
  Map<String, String> settings = new LinkedHashMap<>();

  /** Returns the exit status. */
  int run(Subcommand command, Query query) throws InterruptedException {
    System.setProperty("java.util.logging.SimpleFormatter.format", "nm4j: %5$s%n");
    PrintWriter out = command.spec.commandLine().getOut();
    try (StatusClient client = open(command)) {
      OutputFields answer = query.run(client, json ? new PrintWriter(Writer.nullWriter()) : out);
      if (json) {
        out.println(
            new OutputFields()
                .with("ok", true)
                .with("node", client.target())
                .withAll(answer)
                .toJson());
      }
      return ExitCode.OK;
    } catch (IOException e) {
      String error = String.valueOf(e.getMessage());
      if (json) {
        out.println(
            new OutputFields().with("ok", false).with("error", error.replace('\n', ' ')).toJson());
      }
      command.spec.commandLine().getErr().println("nm4j: " + error);
      return ExitCode.SOFTWARE;
    } finally {
      out.flush();
    }
  }

  private StatusClient open(Subcommand command) throws IOException {
    try {
      NodeConfig config = config(command);
      return StatusClient.of(text(), config);
    } catch (IllegalArgumentException e) {
      throw command.usageError(e.getMessage());
    }
  }

  private String text() throws IOException {
    if (url.equals("-")) {
      return fromInput();
    }
    if (!url.strip().toLowerCase(Locale.ROOT).startsWith("nm4j:")) {
      throw new IllegalArgumentException(
          "URL must be what node.url().encode() gave, which starts with nm4j:1:, or nm4j://host:port;"
              + " for one in a file, give \"- < FILE\"");
    }
    return url;
  }

  private NodeConfig config(Subcommand command) {
    NodeConfig config = NodeConfig.defaults();
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      config = config.with(setting.getKey(), setting.getValue());
    }
    if (node.driver != null) {
      config = config.with("drivers", node.driver);
    }
    if (node.device != null) {
      config = config.with("ib.device", node.device);
    }
    if (timeout != null) {
      Duration time = command.parseTime("--timeout", timeout);
      config = config.with("peer.timeout", Units.formatDuration(time));
    }
    return config;
  }

  /** Stops at the line with the URL, since the process that writes it may keep the pipe open. */
  private static String fromInput() throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, ISO_8859_1));
    var line = new StringBuilder();
    int next = 0;
    for (int read = 0; read < MAX_INPUT && next >= 0; read++) {
      next = in.read();
      if (next >= 0 && next != '\n') {
        line.append((char) next);
        continue;
      }
      Matcher found = URL.matcher(line);
      if (found.find()) {
        return found.group();
      }
      line.setLength(0);
    }
    throw new IllegalArgumentException(
        "found no URL on standard input"
            + (next < 0 ? "" : ", in its first " + Units.formatSize(MAX_INPUT)));
  }
}
