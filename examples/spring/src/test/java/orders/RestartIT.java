package orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Runs the packaged jar as a client and as three servers in turn. */
class RestartIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final List<Process> processes = new ArrayList<>();

  private record Program(Process process, Path log) {
    List<String> find(String regex) throws IOException {
      return Pattern.compile(regex, Pattern.MULTILINE)
          .matcher(Files.readString(log))
          .results()
          .map(match -> match.group(match.groupCount()))
          .toList();
    }

    List<String> filledBy(Program server) throws IOException {
      return find("order (\\d+) filled by " + server.process.pid() + "$");
    }
  }

  @AfterEach
  void endAll() {
    processes.forEach(Process::destroyForcibly);
  }

  @Test
  void aServerDrainsOnShutdownAndTheClientOutlivesItsRestarts() throws Exception {
    int port;
    try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probe.getLocalPort();
    }
    Program first = start("server", port);
    Program client = start("client", port);
    await().atMost(PATIENCE).until(() -> client.filledBy(first).size() >= 4);
    assertThat(client.find("connected over (\\w+)")).containsExactly("shm");

    // Just after it has taken an order, which then lasts a second.
    int taken = first.find("took order").size();
    await().atMost(PATIENCE).until(() -> first.find("took order").size() > taken);
    first.process.destroy();
    assertThat(first.process.waitFor(PATIENCE)).isTrue();
    Program second = start("server", port);
    await().atMost(PATIENCE).until(() -> !client.filledBy(second).isEmpty());
    assertThat(client.find("unknown outcome")).isEmpty();
    assertThat(client.filledBy(first))
        .containsExactlyInAnyOrderElementsOf(first.find("took order (\\d+)"));
    assertThat(first.find("ERROR|WARN ")).isEmpty();

    assertThat(second.process.destroyForcibly().waitFor(PATIENCE)).isTrue();
    Program third = start("server", port);
    await().atMost(PATIENCE).until(() -> !client.filledBy(third).isEmpty());
    assertThat(client.find("order (\\d+) filled")).doesNotHaveDuplicates();
  }

  private Program start(String profile, int port) throws IOException {
    Path log = Path.of("target", profile + "-" + processes.size() + ".log");
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-jar",
            "target/orders.jar",
            "--spring.profiles.active=" + profile,
            "--orders.port=" + port,
            "--orders.count=10000");
    builder.environment().put("NM4J_SECRET", "known to both processes");
    processes.add(builder.redirectErrorStream(true).redirectOutput(log.toFile()).start());
    return new Program(processes.getLast(), log);
  }
}
