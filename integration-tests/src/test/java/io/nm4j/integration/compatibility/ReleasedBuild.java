package io.nm4j.integration.compatibility;

import static java.io.File.pathSeparator;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.jobs.Command;
import io.nm4j.integration.release.Maven;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The released commit, taken from git history and built on first use. A commit never changes, so
 * the build is kept until {@code mvn clean}. Thread-safe.
 */
final class ReleasedBuild {
  private static final String COMMIT = "d10b5af62037c993df5d6579697062b5f5cd4383";
  private static final Path ROOT = Path.of("target", "released-" + COMMIT).toAbsolutePath();
  private static final Path TOOL = ROOT.resolve("nm-cli/target");

  /** The last file that the build writes. */
  private static final Path LIBRARIES = TOOL.resolve("libraries.txt");

  private ReleasedBuild() {}

  /** The release's source tree, built. */
  static synchronized Path root() {
    if (!Files.exists(LIBRARIES)) {
      try {
        build();
      } catch (IOException | InterruptedException e) {
        throw new AssertionError("cannot build the released commit " + COMMIT, e);
      }
    }
    return ROOT;
  }

  /** The release's tool, its library, and their dependencies. */
  static String classPath() {
    root();
    // The tool passes its class path on to ranks, so the jars are listed without a wildcard.
    try (Stream<Path> libraries = Files.list(TOOL.resolve("lib"))) {
      return Stream.concat(Stream.of(TOOL.resolve("nm-cli.jar")), libraries.sorted())
          .map(Path::toString)
          .collect(Collectors.joining(pathSeparator));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  private static void build() throws IOException, InterruptedException {
    Path archive = Files.createDirectories(ROOT).resolve("source.tar");
    Command export =
        Command.run(Command.ROOT, List.of("git", "archive", "-o", archive.toString(), COMMIT));
    assertThat(export.status())
        .withFailMessage(
            "cannot read the released commit %s from git history: %s; run these tests in a git"
                + " clone, after \"git fetch --unshallow\" if it is shallow",
            COMMIT, export.err().strip())
        .isZero();
    Command.run(ROOT, List.of("tar", "-xf", archive.toString())).succeeded();
    Maven.run(ROOT, "-Dquick", "-Dmaven.test.skip", "-pl", "nm-cli", "-am", "package");
  }
}
