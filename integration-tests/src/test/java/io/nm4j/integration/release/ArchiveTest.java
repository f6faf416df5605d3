package io.nm4j.integration.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.jobs.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archive, moved to a folder with a space in its name, and run by a user who is not root. */
@Tag("full")
class ArchiveTest {
  private static final String NOBODY = "65534";

  @TempDir static Path directory;
  private static Path home;

  @BeforeAll
  static void unpack() throws Exception {
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    home = Files.move(Release.unpack(directory), directory.toRealPath().resolve("my tools"));
    assertThat(run("id", "-u").out().strip()).isNotEqualTo("0");
  }

  @Test
  void wordCountRuns() throws Exception {
    Path text = Files.writeString(home.resolve("some text"), "To be, or not to be");
    Files.setPosixFilePermissions(text, PosixFilePermissions.fromString("rw-r--r--"));
    assertThat(run("bin/nm4j", "run", "-n", "4", "examples/WordCount.java", "some text"))
        .isEqualTo(new Command(0, "2 be\n2 to\n1 not\n1 or\n", ""));
  }

  @Test
  void aLinkToTheScriptFindsTheLibrary() throws Exception {
    Path link = Files.createSymbolicLink(directory.resolve("nm4j"), Path.of("my tools/bin/nm4j"));
    assertThat(run(link.toString(), "classpath").succeeded().out().strip().split(":", -1))
        .allMatch(jar -> jar.startsWith(home + "/lib/"))
        .anyMatch(jar -> jar.contains("reactor-api"))
        .noneMatch(jar -> jar.contains("picocli") || jar.contains("gson"));
  }

  @Test
  void itHoldsTheManualAndNothingThatWasBuiltInTheExamples() {
    assertThat(home.resolve("README.md")).isRegularFile();
    assertThat(home.resolve("docs/running/tool.md")).isRegularFile();
    assertThat(home.resolve("examples/spring/pom.xml")).isRegularFile();
    assertThat(home.resolve("examples/spring/target")).doesNotExist();
  }

  private static Command run(String... words) throws Exception {
    var command = new ArrayList<String>();
    if (Files.getAttribute(directory, "unix:uid").equals(0)) {
      command.addAll(List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"));
    }
    command.addAll(List.of("env", "-i", "PATH=/usr/bin:/bin", "JAVA_HOME=" + Release.JDK));
    command.addAll(List.of(words));
    return Command.run(home, command);
  }
}
