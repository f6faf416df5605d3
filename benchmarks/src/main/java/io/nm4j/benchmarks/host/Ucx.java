package io.nm4j.benchmarks.host;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The tag tests of {@code ucx_perftest}. Each side is pinned, and started for each round. */
final class Ucx implements Implementation {
  static final String NAME = "UCX";
  private static final String PROGRAM = "ucx_perftest";

  /** Its port, 13337, and the state LISTEN, as /proc/net/tcp shows them. */
  private static final String LISTENING = ":3419 00000000:0000 0A";

  private final Map<String, String> environment;
  private final String test;
  private String program = PROGRAM;
  private @Nullable Host host;

  Ucx(String driver, boolean latency) {
    environment =
        driver.equals("shm")
            ? Map.of("UCX_TLS", "sm")
            : Map.of("UCX_TLS", "tcp", "UCX_NET_DEVICES", "lo");
    test = latency ? "tag_lat" : "tag_bw";
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void start(Host host) throws IOException, InterruptedException {
    program = host.peer("ucx-utils", PROGRAM).toString();
    host.requireNamespace();
    host.notePeer(NAME, host.peer("ucx-utils", "ucx_info"), "-v");
    this.host = host;
  }

  @Override
  public double runRound(int size, int count) throws IOException, InterruptedException {
    Host host = Objects.requireNonNull(this.host);
    Process server = host.start("ucx server", environment, List.of(program, "-c", host.core(1)));
    try {
      awaitListening(host, server);
      String options =
          "127.0.0.1 -c %s -t %s -s %d -n %d -w %d -f -v"
              .formatted(host.core(0), test, size, count, Math.max(2, count / 8));
      var client = new ArrayList<>(List.of(options.split(" ")));
      client.addFirst(program);
      double nanos = nanosPerMessage(host.run("ucx client", environment, client));
      server.waitFor(Host.TIMEOUT);
      return test.equals("tag_lat") ? 2 * nanos : nanos;
    } finally {
      Host.end(server);
    }
  }

  /** Reads the overall message rate, which has more digits than the latency has. */
  static double nanosPerMessage(String output) throws IOException {
    List<String> lines =
        output
            .lines()
            .map(String::strip)
            .dropWhile(line -> !line.startsWith("iterations,"))
            .toList();
    int column = lines.isEmpty() ? -1 : List.of(lines.getFirst().split(",")).indexOf("overall_mr");
    return lines.stream()
        .filter(line -> line.matches("[\\d.,]+"))
        .map(line -> line.split(","))
        .filter(fields -> column >= 0 && column < fields.length)
        .map(fields -> 1e9 / Double.parseDouble(fields[column]))
        .filter(Double::isFinite)
        .findFirst()
        .orElseThrow(() -> new IOException(PROGRAM + " printed no overall_mr: " + output.strip()));
  }

  private static void awaitListening(Host host, Process server)
      throws IOException, InterruptedException {
    for (long millis = 0; !Files.readString(host.tcpSockets()).contains(LISTENING); millis++) {
      if (!server.isAlive() || millis > Host.TIMEOUT.toMillis()) {
        throw host.failure("ucx server", "did not listen");
      }
      Thread.sleep(1);
    }
  }
}
