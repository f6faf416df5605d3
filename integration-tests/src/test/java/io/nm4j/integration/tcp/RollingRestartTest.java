package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class RollingRestartTest {
  private final List<Process> processes = new ArrayList<>();

  @TempDir Path directory;

  @AfterEach
  void endAll() {
    processes.forEach(Process::destroyForcibly);
  }

  @Test
  void replicasBehindRandomDnatRestartAndRotateWithNoFailedCall() throws Exception {
    Path secrets = directory.resolve("secrets");
    Path keyStore = directory.resolve("node.p12");
    replace(secrets, "old".getBytes(UTF_8));
    replace(keyStore, Files.readAllBytes(Certificates.of("server")));
    Map<String, String> settings = new HashMap<>(Certificates.settings(keyStore));
    settings.put("secret.file", secrets.toString());
    List<Step> rotation =
        List.of(
            () -> replace(secrets, "old\nnew".getBytes(UTF_8)),
            () -> replace(secrets, "new\nold".getBytes(UTF_8)),
            () -> replace(secrets, "new".getBytes(UTF_8)),
            () -> replace(keyStore, Files.readAllBytes(Certificates.of("renewed"))),
            () -> {},
            () -> {});
    try (var hosts = new TwoHosts()) {
      hosts.run(
          0,
          "nft 'table ip nat { chain out { type nat hook output priority -100; ip daddr 192.0.2.100 tcp dport 7000 dnat to 192.0.2.2 : numgen random mod 3 map { 0 : 7001, 1 : 7002, 2 : 7003 }; }; }'");
      Process[] replicas = new Process[3];
      for (int i = 0; i < replicas.length; i++) {
        replicas[i] = replica(hosts, settings, i, "first " + i);
      }
      Process client =
          start(hosts, 0, settings, List.of(), "client", "nm4j://192.0.2.100:7000/orders");
      assertThat(client.inputReader().readLine()).startsWith("first");

      for (int step = 0; step < rotation.size(); step++) {
        rotation.get(step).run();
        end(replicas[step % 3]);
        replicas[step % 3] = replica(hosts, settings, step % 3, "later " + step);
      }

      end(client);
      assertThat(client.inputReader().readAllLines())
          .anyMatch(line -> line.startsWith("later"))
          .endsWith("no call failed");
    }
  }

  @Test
  void callersSpreadOverANamesAddressesAndPassOverTheDeadAndTheDraining() throws Exception {
    Path names =
        Files.writeString(
            directory.resolve("hosts"),
            IntStream.rangeClosed(2, 5)
                .mapToObj("127.0.0.%d orders.test\n"::formatted)
                .collect(Collectors.joining()));
    try (var hosts = new TwoHosts()) {
      Process program =
          start(hosts, 0, Map.of(), List.of("-Djdk.net.hosts.file=" + names), "spread");
      assertThat(program.waitFor(PATIENCE)).isTrue();
      assertThat(program.inputReader().readAllLines())
          .containsExactly("[three, two]", "4", "[three, two]", "[two]");
    }
  }

  private interface Step {
    void run() throws IOException;
  }

  private Process replica(TwoHosts hosts, Map<String, String> settings, int index, String name)
      throws IOException {
    Process replica =
        start(
            hosts,
            1,
            settings,
            List.of("-Dnm4j.tcp.address=192.0.2.2", "-Dnm4j.tcp.port=" + (7001 + index)),
            "server",
            name);
    assertThat(replica.inputReader().readLine()).isEqualTo("ready");
    return replica;
  }

  private Process start(
      TwoHosts hosts,
      int host,
      Map<String, String> settings,
      List<String> options,
      String... arguments)
      throws IOException {
    var command =
        new ArrayList<>(
            hosts.on(
                host,
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path")));
    settings.forEach((name, value) -> command.add("-Dnm4j." + name + "=" + value));
    command.addAll(options);
    command.add(ReplicaPrograms.class.getName());
    command.addAll(List.of(arguments));
    processes.add(
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start());
    return processes.getLast();
  }

  private static void end(Process process) throws Exception {
    process.outputWriter().append('\n').flush();
    assertThat(process.waitFor(PATIENCE)).isTrue();
    assertThat(process.exitValue()).isZero();
  }

  /** As Kubernetes does, so that no reader sees half a file. */
  private void replace(Path file, byte[] content) throws IOException {
    Files.move(Files.write(directory.resolve("next"), content), file, ATOMIC_MOVE);
  }
}
