package io.nm4j.integration.soak;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.nm4j.integration.contract.ChildClassPath;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A {@link SoakPeer}'s process, as the soak sees it. Used by one thread. */
final class Child implements AutoCloseable {
  /** Seconds of waiting, which a stop of the whole test does not use up. More than a peer waits. */
  private static final int PATIENCE = 900;

  final int name;

  private final Process process;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();
  private String url;

  Child(int name, Map<String, String> settings) throws IOException {
    this.name = name;
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "--enable-native-access=ALL-UNNAMED", "-ea", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    // A heap that is resident from the start, and freed native memory that is not, keep the
    // resident size telling.
    command.addAll(
        List.of("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:TrimNativeHeapInterval=1000"));
    command.add("-XX:+ExitOnOutOfMemoryError");
    if (name >= Soak.RESIDENTS) {
      command.add("-XX:TieredStopAtLevel=1");
    }
    settings.forEach((setting, value) -> command.add("-Dnm4j." + setting + "=" + value));
    command.addAll(
        List.of("-cp", ChildClassPath.VALUE, SoakPeer.class.getName(), Integer.toString(name)));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("MALLOC_ARENA_MAX", "2");
    process = builder.start();
    Thread.ofPlatform()
        .daemon()
        .start(() -> process.errorReader().lines().forEach(System.err::println));
    Thread.ofPlatform().daemon().start(this::readOutput);
  }

  String url() throws InterruptedException {
    url = url == null ? answer("its URL") : url;
    return url;
  }

  String ask(String command) throws IOException, InterruptedException {
    url();
    if (process.isAlive()) {
      process.outputWriter().append(command).append('\n').flush();
    }
    return answer(command.split(" ", 2)[0]);
  }

  void signal(String signal) throws IOException, InterruptedException {
    if (new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid()).start().waitFor()
        != 0) {
      throw new AssertionError("peer " + name + " has ended; its reason is above");
    }
  }

  /** Kills it, and waits until it is gone. */
  @Override
  public void close() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  private String answer(String question) throws InterruptedException {
    for (int seconds = 0; seconds < PATIENCE; seconds++) {
      Optional<String> line = lines.poll(1, SECONDS);
      if (line != null) {
        return line.orElseThrow(
            () -> new AssertionError("peer " + name + " has ended; its reason is above"));
      }
    }
    throw new AssertionError("peer %d does not answer \"%s\"".formatted(name, question));
  }

  private void readOutput() {
    try {
      process.inputReader().lines().forEach(line -> lines.add(Optional.of(line)));
    } finally {
      lines.add(Optional.empty());
    }
  }
}
