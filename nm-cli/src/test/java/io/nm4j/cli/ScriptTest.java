package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When the nm4j script builds. Here mvn is a script that logs its calls and copies a jar. */
class ScriptTest {
  private static final String MVN =
      """
      #!/bin/sh
      echo "chatter"
      echo "$*" >>builds
      [ ! -e broken ] || { echo "cannot compile"; exit 1; }
      mkdir -p nm-cli/target && cp tool.jar nm-cli/target/nm-cli.jar
      echo lib/none.jar >nm-cli/target/libraries.txt
      """;

  @TempDir Path directory;
  private Path tree;
  private Path source;
  private Path bin;

  @BeforeEach
  void makeTree() throws IOException {
    tree = Files.createDirectories(directory.resolve("check out"));
    Files.copy(Tool.ROOT.resolve("nm4j"), tree.resolve("nm4j"), StandardCopyOption.COPY_ATTRIBUTES);
    source = Files.createDirectories(tree.resolve("nm-cli/src/main")).resolve("A.java");
    for (Path file : List.of(source, tree.resolve("pom.xml"), tree.resolve("nm-cli/pom.xml"))) {
      Files.createFile(file);
    }
    writeToolJar();
    bin = Files.createDirectory(directory.resolve("bin"));
    Files.writeString(bin.resolve("mvn"), MVN);
    Files.setPosixFilePermissions(bin.resolve("mvn"), PosixFilePermissions.fromString("rwx------"));
    Files.createSymbolicLink(bin.resolve("first"), Path.of("../check out/nm4j"));
    Files.createSymbolicLink(bin.resolve("second"), bin.resolve("first"));
  }

  @Test
  void severalStartsAtOnceBuildOnceAndAChangeBuildsAgain() throws Exception {
    var starts = new ArrayList<Tool>();
    for (int i = 0; i < 3; i++) {
      starts.add(start());
    }
    for (Tool tool : starts) {
      assertThat(tool.expectStatus(0).out().lines())
          .singleElement()
          .asString()
          .contains("check out");
    }
    assertThat(builds()).singleElement().asString().contains("-Dquick -Dmaven.test.skip");

    Files.setLastModifiedTime(source, FileTime.from(Instant.now()));
    start().expectStatus(0);
    assertThat(builds()).hasSize(2);
  }

  @Test
  void aFailedBuildShowsWhyAndRunsNothing() throws Exception {
    Files.createFile(tree.resolve("broken"));
    Tool tool = start().expectStatus(1);
    assertThat(tool.err()).contains("cannot compile", "the build failed");
    assertThat(tool.out()).isEmpty();
  }

  private Tool start() throws IOException {
    var environment =
        Map.of(
            "PATH",
            bin + File.pathSeparator + System.getenv("PATH"),
            "NM4J_AOT_CACHE",
            "off",
            "JAVA_HOME",
            System.getProperty("java.home"));
    return new Tool(directory, environment, List.of(bin.resolve("second").toString(), "classpath"));
  }

  private List<String> builds() throws IOException {
    return Files.readAllLines(tree.resolve("builds"));
  }

  private void writeToolJar() throws IOException {
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest
        .getMainAttributes()
        .put(
            Attributes.Name.CLASS_PATH,
            Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toUri().toString())
                .collect(Collectors.joining(" ")));
    new JarOutputStream(Files.newOutputStream(tree.resolve("tool.jar")), manifest).close();
  }
}
