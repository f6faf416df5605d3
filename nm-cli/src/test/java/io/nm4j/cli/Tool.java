package io.nm4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A run of the tool in a process of its own, with its output in files of a test's directory. */
final class Tool implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(100);
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  /** These JVMs exit too soon to gain from the optimising compiler. */
  private static final List<String> QUICK = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  final Process process;
  private final Path out;
  private final Path err;

  Tool(Path directory, Map<String, String> environment, List<String> command) throws IOException {
    out = Files.createTempFile(directory, "out", null);
    err = Files.createTempFile(directory, "err", null);
    var builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().putAll(environment);
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  static Tool start(Path directory, String... arguments) throws IOException {
    return new Tool(directory, Map.of(), command(directory, arguments));
  }

  /** Starts {@link Scenario} with some options of run, given as one string. */
  static Tool scenario(Path directory, String options, String name) throws IOException {
    var arguments = new ArrayList<>(List.of(options.split(" ")));
    arguments.addAll(List.of(Scenario.class.getName(), name));
    return start(directory, arguments.toArray(String[]::new));
  }

  /** The job's private directory is made inside {@code directory}. */
  static List<String> command(Path directory, String... arguments) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(QUICK);
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-Djava.io.tmpdir=" + directory));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.add(arguments[0]);
    if (List.of("run", "exec", "bench").contains(arguments[0])) {
      command.addAll(QUICK);
    }
    command.addAll(List.of(arguments).subList(1, arguments.length));
    return command;
  }

  Tool expectStatus(int status) throws InterruptedException {
    assertThat(process.waitFor(PATIENCE)).as("ended; %s", err()).isTrue();
    assertThat(process.exitValue()).as("status; %s", err()).isEqualTo(status);
    return this;
  }

  /** Waits for a number of ranks to print {@code pid N}, and returns their processes. */
  List<ProcessHandle> awaitRanks(int count) {
    await().atMost(PATIENCE).until(() -> pids().size() == count);
    return pids().stream().flatMap(pid -> ProcessHandle.of(pid).stream()).toList();
  }

  String out() {
    return read(out);
  }

  String err() {
    return read(err);
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  private List<Long> pids() {
    return out()
        .lines()
        .filter(l -> l.startsWith("pid "))
        .map(l -> Long.valueOf(l.substring(4)))
        .toList();
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
