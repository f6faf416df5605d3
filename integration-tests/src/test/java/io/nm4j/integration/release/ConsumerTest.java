package io.nm4j.integration.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.jobs.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The embedding example, in a project of its own whose one dependency is reactor-api. */
@Tag("full")
class ConsumerTest {
  private static final Command SUCCESS =
      new Command(
          0, "one came back over shm\ntwo came back over shm\nthree came back over shm\n", "");

  @TempDir static Path project;

  @BeforeAll
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  static void build() throws Exception {
    Files.copy(Path.of("src/test/consumer/pom.xml"), project.resolve("pom.xml"));
    Path sources = Files.createDirectories(project.resolve("src/main/java/demo"));
    Files.writeString(
        sources.resolveSibling("module-info.java"), "module demo { requires io.nm4j; }");
    // A named module cannot hold a compact source file.
    String example = Files.readString(Command.ROOT.resolve("examples/Embed.java"));
    Files.writeString(
        sources.resolve("Embed.java"),
        "package demo;\n" + example.replace("void main(", "public class Embed { void main(") + "}");

    try (var repository = LocalRepository.create(project.resolve("repository"))) {
      Maven.run(
          project,
          "package",
          "-Dnm4j.version=" + Release.VERSION,
          "-Dmaven.repo.local=" + repository.directory());
    }
  }

  @Test
  void itRunsOnTheClassPath() throws Exception {
    String path = "target/demo-1.jar:target/dependency/*";
    assertThat(java("--enable-native-access=ALL-UNNAMED", "-cp", path, "demo.Embed"))
        .isEqualTo(SUCCESS);
  }

  @Test
  void itRunsOnTheModulePath() throws Exception {
    String path = "target/demo-1.jar:target/dependency";
    assertThat(java("--enable-native-access=io.nm4j.ffi", "-p", path, "-m", "demo/demo.Embed"))
        .isEqualTo(SUCCESS);
  }

  @Test
  void itRunsAsAShadedJarWithNoFlag() throws Exception {
    assertThat(java("-jar", "target/shaded.jar")).isEqualTo(SUCCESS);
  }

  @Test
  void itGetsNoLibraryThatItDoesNotNeed() {
    assertThat(List.of(project.resolve("target/dependency").toFile().list()))
        .map(jar -> jar.replaceFirst("-\\d.*", ""))
        .filteredOn(name -> !Files.isDirectory(Command.ROOT.resolve(name)))
        .containsExactlyInAnyOrder(
            "agrona", "jctools-core", "jspecify", "reactive-streams", "reactor-core");
  }

  private static Command java(String... arguments) throws Exception {
    var command = new ArrayList<>(List.of(Release.JDK.resolve("bin/java").toString()));
    command.addAll(List.of(arguments));
    return Command.run(project, command);
  }
}
