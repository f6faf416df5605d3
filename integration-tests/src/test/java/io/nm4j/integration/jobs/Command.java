package io.nm4j.integration.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What a command printed, and how it ended. */
public record Command(int status, String out, String err) {
  public static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  /** Only a hang reaches it: some commands are Maven builds, which take minutes on a busy host. */
  private static final Duration PATIENCE = Duration.ofMinutes(9);

  public static Command run(Path directory, List<String> words)
      throws IOException, InterruptedException {
    Path out = Files.createTempFile("out", null);
    Path err = Files.createTempFile("err", null);
    Process process =
        new ProcessBuilder(words)
            .directory(directory.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      process.getOutputStream().close();
      assertThat(process.waitFor(PATIENCE)).as("%s ended; %s", words, read(err)).isTrue();
      return new Command(process.exitValue(), read(out), read(err));
    } finally {
      process.destroyForcibly();
      Files.delete(out);
      Files.delete(err);
    }
  }

  public Command succeeded() {
    assertThat(status).as("the status; %s%s", out, err).isZero();
    return this;
  }

  private static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
