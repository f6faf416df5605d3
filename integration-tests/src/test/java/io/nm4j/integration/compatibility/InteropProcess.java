package io.nm4j.integration.compatibility;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** An {@link InteropPeer} in a child JVM. Used by the test's thread. */
final class InteropProcess implements AutoCloseable {
  private final Version version;
  private final Path errors = Files.createTempFile("interop", null);
  private final Process process;
  private final BlockingQueue<Optional<String>> answers = new LinkedBlockingQueue<>();

  InteropProcess(Version version) throws IOException {
    this.version = version;
    process =
        new ProcessBuilder(version.java(InteropPeer.class.getName(), List.of()))
            .redirectError(errors.toFile())
            .start();
    Thread.ofPlatform().daemon().start(this::readAnswers);
  }

  /** Gives a command, and returns while the child obeys it. */
  void start(String command) throws IOException {
    process.outputWriter().append(command).append('\n').flush();
  }

  /** Waits for the answer to the oldest command that has none yet. */
  String answer() throws IOException, InterruptedException {
    Optional<String> answer = answers.poll(Endpoint.TIMEOUT.toSeconds() + 30, TimeUnit.SECONDS);
    if (answer == null || answer.isEmpty()) {
      throw new AssertionError("the " + version + " peer did not answer:\n" + errors());
    }
    return answer.get();
  }

  String run(String command) throws IOException, InterruptedException {
    start(command);
    return answer();
  }

  /** All that the child has written to its standard error. */
  String errors() throws IOException {
    return Files.readString(errors);
  }

  @Override
  public void close() throws IOException {
    process.toHandle().destroyForcibly();
    Files.delete(errors);
  }

  private void readAnswers() {
    try (var lines = process.inputReader().lines()) {
      lines.forEach(line -> answers.add(Optional.of(line)));
    } finally {
      answers.add(Optional.empty());
    }
  }
}
