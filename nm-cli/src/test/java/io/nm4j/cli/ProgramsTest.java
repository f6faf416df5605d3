package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nm4j.cli.launch.ClassPath;
import io.nm4j.cli.launch.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The forms that PROGRAM can take, and the commands that need no job. */
class ProgramsTest {
  @TempDir Path directory;

  @Test
  void aSourceFileMayUseItsNeighboursAndGetsItsArgumentsUntouched() throws Exception {
    Path sources = Files.createDirectories(directory.resolve("my sources/demo"));
    Files.writeString(
        sources.resolve("start.java"),
        "package demo; public class App { void main(String[] a) { Other.show(a); } }");
    Files.writeString(
        sources.resolve("Other.java"),
        "package demo; class Other { static void show(String[] a) { IO.println(String.join(\"|\", a)); } }");
    try (var job =
        Tool.start(
            directory,
            "run",
            "my sources/demo/start.java",
            "-n",
            "--help",
            "a b",
            "",
            "@x",
            "--")) {
      assertThat(job.expectStatus(0).out()).isEqualTo("-n|--help|a b||@x|--\n");
    }
  }

  @Test
  void aCompileErrorIsShownOnceAndStartsNoRank() throws Exception {
    Files.writeString(directory.resolve("Bad.java"), "void main() { int i = \"text\"; }");
    try (var job = Tool.start(directory, "run", "-n", "4", "Bad.java")) {
      assertThat(job.expectStatus(1).err())
          .containsOnlyOnce("incompatible types")
          .endsWith("nm4j: Bad.java does not compile\n");
    }
  }

  @Test
  void aJarRunsItsMainClass() throws Exception {
    Path jar = jar("app.jar", Scenario.class.getName());
    try (var rank = Tool.start(directory, "exec", jar.toString(), "join")) {
      assertThat(rank.expectStatus(0).out()).isEqualTo("rank 0 of 1\n");
    }
  }

  @Test
  void aProgramThatCannotBeRunIsRefusedWithTheRemedy() throws IOException {
    assertRefused("Missing.java", "there is no file Missing.java");
    assertRefused("no.such.Main", "there is no class no.such.Main");
    assertRefused(jar("library.jar", null).toString(), "names no Main-Class");
    assertRefused(
        Files.writeString(directory.resolve("text.jar"), "hi").toString(), "is not a jar");
  }

  @Test
  @Tag("full")
  void aBenchMessageOfOneByteTooManyIsRefused() throws Exception {
    try (var job = Tool.start(directory, "bench", "bandwidth", "--size", "268435457")) {
      assertThat(job.expectStatus(2).err()).contains("256 MiB");
    }
  }

  @Test
  void aBadOptionIsNamedWithStatusTwo() throws Exception {
    try (var job = Tool.start(directory, "run", "-n", "4097", "Any.java")) {
      assertThat(job.expectStatus(2).err()).contains("-n is 4097; it must be from 1 to 4096");
    }
  }

  @Test
  void theClassPathHasTheLibraryAndNotTheTool() throws Exception {
    try (var tool = Tool.start(directory, "classpath")) {
      assertThat(tool.expectStatus(0).out())
          .contains("nm-ranks", "reactor-core")
          .doesNotContain("picocli", "HdrHistogram", "gson", "error_prone");
    }
  }

  private static void assertRefused(String name, String words) {
    assertThatIOException()
        .isThrownBy(() -> Program.find(name, ClassPath.parse(""), List.of(), List.of()))
        .withMessageContaining(words);
  }

  private Path jar(String name, String mainClass) throws IOException {
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    if (mainClass != null) {
      manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, mainClass);
    }
    Path file = directory.resolve(name);
    new JarOutputStream(Files.newOutputStream(file), manifest).close();
    return file;
  }
}
