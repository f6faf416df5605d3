package io.nm4j.integration.contract;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.NodeUrl;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/** A node in a child JVM, which a test can give work, stop and kill. Used by the test's thread. */
public final class PeerJvm implements AutoCloseable {
  private final Process process;
  private final BlockingQueue<Optional<String>> output = new LinkedBlockingQueue<>();
  private final Queue<String> errors = new ConcurrentLinkedQueue<>();
  private final Thread errorReader;
  private NodeUrl url;

  PeerJvm(List<String> prefix, List<String> jvmOptions, Map<String, String> settings) {
    List<String> command = new ArrayList<>(prefix);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    if (jvmOptions.stream().noneMatch(option -> option.contains("native-access"))) {
      command.add("--enable-native-access=ALL-UNNAMED");
    }
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    command.addAll(jvmOptions);
    settings.forEach((name, value) -> command.add("-Dnm4j." + name + "=" + value));
    command.addAll(List.of("-cp", ChildClassPath.VALUE, PeerProgram.class.getName()));
    try {
      process = new ProcessBuilder(command).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread.ofPlatform().daemon().start(this::readOutput);
    errorReader = Thread.ofPlatform().daemon().start(this::readErrors);
  }

  /** Waits until the child's node is open. */
  public NodeUrl url() {
    if (url == null) {
      url = NodeUrl.parse(readLine());
    }
    return url;
  }

  /** Has the child run a program, after any before it, with its gate to {@code other}. */
  public void run(Class<? extends PeerProgram> program, NodeUrl other, Object... arguments) {
    url();
    StringBuilder line = new StringBuilder(program.getName()).append(' ').append(other.encode());
    Stream.of(arguments).forEach(argument -> line.append(' ').append(argument));
    try {
      process.outputWriter().append(line).append('\n').flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits for the next line that the child prints. */
  public String readLine() {
    try {
      Optional<String> line = output.poll(Cluster.PATIENCE.toSeconds(), SECONDS);
      assertThat(line).as("a line from the child, whose errors are %s", errors).isPresent();
      return line.get();
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  /** Makes one round trip through a gate to a child. */
  public static void echo(Gate gate) {
    Cluster.await(gate.send(PeerProgram.ECHO, Payloads.of(0, 24)));
    Cluster.await(Payloads.expect(gate.receive(PeerProgram.ECHO), 1, _ -> 24));
  }

  public ProcessHandle handle() {
    return process.toHandle();
  }

  /** Freezes the child, as a debugger would. */
  public void stop() {
    signal("STOP");
  }

  public void resume() {
    signal("CONT");
  }

  /** Has the child close its node and exit, and returns what it wrote to its standard error. */
  public List<String> finish() throws IOException, InterruptedException {
    process.outputWriter().close();
    assertThat(process.waitFor(Cluster.PATIENCE)).as("the child has ended").isTrue();
    errorReader.join(Cluster.PATIENCE);
    assertThat(process.exitValue()).as("the exit status, after %s", errors).isZero();
    return List.copyOf(errors);
  }

  /** Ends the child with no chance to clean up, and waits until it is gone. */
  public void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  @Override
  public void close() {
    kill();
  }

  private void signal(String name) {
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
      assertThat(kill.waitFor()).isZero();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private void readOutput() {
    try (Stream<String> lines = process.inputReader().lines()) {
      lines.forEach(line -> output.add(Optional.of(line)));
    } finally {
      output.add(Optional.empty());
    }
  }

  private void readErrors() {
    try (Stream<String> lines = process.errorReader().lines()) {
      lines.forEach(
          line -> {
            errors.add(line);
            System.err.println("[child " + process.pid() + "] " + line);
          });
    }
  }
}
