package io.nm4j.benchmarks.guest;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Rounds of perftest's programs and of {@code ucx_perftest}, in nanoseconds for one message. */
final class PerftestRunner {
  static final String UCX = "ucx_perftest";

  private static final int TIMEOUT_SECONDS = 30;
  private static final Map<String, String> UCX_ON_SOFT_ROCE =
      Map.of(
          "UCX_TLS", "rc_verbs,ud_verbs",
          "UCX_IB_GID_INDEX", "1",
          "UCX_UD_VERBS_ETH_DGID_CHECK", "n");

  /** A new TCP port for each round, since the last one may still be in TIME_WAIT. */
  private int port = 20_000;

  double perftest(String program, GuestRow row, int count)
      throws IOException, InterruptedException {
    String common = "%s -x 1 -F -s %d -n %d".formatted(program, row.size, count);
    return fromPerftest(run(side -> command(side, common + " -d " + side.device)), row);
  }

  double ucx(String test, GuestRow row, int count) throws IOException, InterruptedException {
    String options = " -f -v -t %s -s %d -n %d -w %d".formatted(test, row.size, count, count / 4);
    return fromUcx(
        run(
            side -> {
              ProcessBuilder builder = command(side, side == Side.CLIENT ? UCX + options : UCX);
              builder.environment().putAll(UCX_ON_SOFT_ROCE);
              builder.environment().put("UCX_NET_DEVICES", side.device + ":1");
              return builder;
            }));
  }

  /** NaN if perftest could not calibrate its clock, which happens under emulation. */
  static double fromPerftest(String output, GuestRow row) {
    String[] columns = lastLine(output, "\\s*" + row.size + "\\s.*").strip().split("\\s+", -1);
    // The columns are the mean latency in microseconds, millions of messages a second, and MiB/s.
    return switch (row) {
      case LATENCY -> positive(columns[5]) * 1e3;
      case RATE -> 1e3 / positive(columns[4]);
      case BANDWIDTH -> 1e9 * row.size / (positive(columns[3]) * (1 << 20));
    };
  }

  private static double positive(String text) {
    return text.matches("[0-9.]*[1-9][0-9.]*") ? Double.parseDouble(text) : Double.NaN;
  }

  static double fromUcx(String output) {
    // The fourth column is the time for a message over the whole run, in microseconds.
    return Double.parseDouble(lastLine(output, "\\s*[0-9]+,.*").split(",", -1)[3]) * 1e3;
  }

  private static String lastLine(String output, String pattern) {
    return output
        .lines()
        .filter(line -> line.matches(pattern))
        .reduce((_, later) -> later)
        .orElseThrow(() -> new IllegalArgumentException("no result in:\n" + output));
  }

  private ProcessBuilder command(Side side, String words) {
    List<String> command = new ArrayList<>(List.of("timeout", Integer.toString(TIMEOUT_SECONDS)));
    command.addAll(List.of(words.split(" ")));
    command.addAll(List.of("-p", Integer.toString(port)));
    if (side == Side.CLIENT) {
      command.add("127.0.0.1");
    }
    return new ProcessBuilder(side.pinned(command)).redirectErrorStream(true);
  }

  private String run(Function<Side, ProcessBuilder> commands)
      throws IOException, InterruptedException {
    port++;
    Process server =
        commands.apply(Side.SERVER).redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
    try {
      while (server.isAlive() && !isListening()) {
        Thread.sleep(50);
      }
      Process client = commands.apply(Side.CLIENT).start();
      String output = new String(client.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (client.waitFor() != 0) {
        throw new IOException(
            "a peer's program ended with %d:\n%s".formatted(client.exitValue(), output));
      }
      server.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS);
      return output;
    } finally {
      server.destroy();
    }
  }

  private boolean isListening() throws IOException {
    return Files.readString(Path.of("/proc/net/tcp"))
        .contains(":%04X 00000000:0000 0A".formatted(port));
  }
}
