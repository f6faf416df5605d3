package io.nm4j.cli.bench;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The programs of the perftest package that a report compares with. Both hosts make each call. */
enum Perftest {
  /** Its fifth column is the typical latency in microseconds. */
  LATENCY("ib_send_lat", 8, 1000, 4),
  /** Its fourth column is the mean rate in Gb/s. */
  BANDWIDTH("ib_read_bw", 1 << 20, 200, 3);

  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration RETRY = Duration.ofMillis(200);
  private static final int MAX_TRIES = 25;

  final int size;
  private final String program;
  private final int iterations;
  private final int column;

  Perftest(String program, int size, int iterations, int column) {
    this.program = program;
    this.size = size;
    this.iterations = iterations;
    this.column = column;
  }

  static boolean isInstalled() {
    List<String> path =
        List.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1));
    return Stream.of(values())
        .allMatch(
            test ->
                path.stream()
                    .anyMatch(folder -> Files.isExecutable(Path.of(folder, test.program))));
  }

  /**
   * Returns the leader's figure, or NaN if it gave none. The other side listens on a free TCP port.
   */
  double run(BenchSession control, HostPorts.Usable own, InetAddress peer)
      throws IOException, InterruptedException {
    if (!control.leads()) {
      int port = freePort();
      Process server = command(own, port).redirectOutput(ProcessBuilder.Redirect.DISCARD).start();
      try {
        var _ = control.exchange(Integer.toString(port));
        control.barrier();
        return Double.NaN;
      } finally {
        server.destroyForcibly();
      }
    }
    ProcessBuilder client = command(own, Integer.parseInt(control.exchange("")));
    client.command().add(peer.getHostAddress());
    String output = "";
    // The server gives no sign that it listens.
    for (int tries = 0;
        tries == 0 || (tries < MAX_TRIES && output.contains("Couldn't connect"));
        tries++) {
      Thread.sleep(RETRY);
      output = outputOf(client.start());
    }
    control.barrier();
    return figure(output);
  }

  double figure(String output) {
    return output
        .lines()
        .map(line -> line.strip().split("\\s+", -1))
        .filter(cells -> cells.length > column && cells[0].equals(Integer.toString(size)))
        .filter(cells -> cells[column].matches("[0-9]+\\.[0-9]+"))
        .mapToDouble(cells -> Double.parseDouble(cells[column]))
        .findFirst()
        .orElse(Double.NaN);
  }

  private ProcessBuilder command(HostPorts.Usable port, int tcpPort) {
    List<String> words =
        new ArrayList<>(List.of(program, "-d", port.device(), "-F", "--report_gbits"));
    words.addAll(
        List.of(
            "-i",
            Integer.toString(port.number()),
            "-x",
            Integer.toString(port.gidIndex()),
            "-p",
            Integer.toString(tcpPort)));
    words.addAll(List.of("-s", Integer.toString(size), "-n", Integer.toString(iterations)));
    return new ProcessBuilder(words).redirectErrorStream(true);
  }

  /** Its few lines fit a pipe, so they are read after it has ended. */
  private static String outputOf(Process process) throws IOException, InterruptedException {
    try {
      return process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)
          ? process.inputReader().readAllAsString()
          : "";
    } finally {
      process.destroyForcibly();
    }
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0)) {
      return socket.getLocalPort();
    }
  }
}
