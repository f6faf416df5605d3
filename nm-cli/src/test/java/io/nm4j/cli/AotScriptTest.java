package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The AOT cache as the script of an installed tool names, guards, builds and uses it. */
@EnabledOnOs(OS.LINUX)
class AotScriptTest {
  private static final String PROGRAM =
      """
      void main() {
        try (var world = io.nm4j.ranks.World.join()) {
          world.barrier().block();
          if (world.rank() == 0) IO.println("done");
        }
      }
      """;
  private static final String CACHED = "io.nm4j.ranks.World source: shared objects file";

  @TempDir Path directory;
  private final Map<String, String> environment = new HashMap<>();
  private Path lib;
  private Path base;

  @BeforeEach
  void install() throws IOException {
    directory = directory.toRealPath();
    lib = Files.createDirectories(directory.resolve("my tool/lib"));
    Path script = Files.createDirectory(lib.resolveSibling("bin")).resolve("nm4j");
    Files.copy(Tool.ROOT.resolve("nm4j"), script, StandardCopyOption.COPY_ATTRIBUTES);
    base = directory.resolve("my cache");
    environment.put("NM4J_AOT_CACHE", base.toString());
  }

  @Test
  void theKeyChangesWithAJarsTimeOrSizeAndWithTheJdk() throws Exception {
    Path jdk = installEchoingJdk();
    Path jar = lib.resolve("nm-cli-1.jar");
    var entries = new ArrayList<>(List.of(entry()));
    assertThat(entry()).isEqualTo(entries.getFirst()).startsWith(base + "/nm4j/");

    Files.setLastModifiedTime(jar, FileTime.fromMillis(0));
    entries.add(entry());
    Files.setLastModifiedTime(Files.writeString(jar, "longer"), FileTime.fromMillis(0));
    entries.add(entry());
    Files.writeString(jdk.resolve("lib/modules"), "upgraded");
    entries.add(entry());

    assertThat(entries).doesNotHaveDuplicates().doesNotContain("");
  }

  @Test
  void aCacheThatAnotherUserCouldWriteIsNotUsed() throws Exception {
    installEchoingJdk();
    Path entry = chmod(Files.createDirectory(Path.of(entry())), "rwx------");
    Path file = chmod(Files.createFile(entry.resolve("tool.aot")), "rw-------");
    assertThat(nm4j("run")).contains("-XX:AOTCache=" + file);

    for (Path path : List.of(file, entry, entry.getParent(), base)) {
      for (String mode : List.of("rwxrwx---", "rwx----wx")) {
        chmod(path, mode);
        assertThat(nm4j("run")).as("%s is %s", path, mode).doesNotContain(base.toString());
      }
      chmod(path, "rwx------");
    }
  }

  @Test
  void theCacheIsOffIfAskedOrImpossibleOrTheEnvironmentHasJvmOptions() throws Exception {
    installEchoingJdk();
    environment.put("JAVA_TOOL_OPTIONS", "-Xshare:off");
    assertThat(entry()).isEmpty();
    environment.remove("JAVA_TOOL_OPTIONS");

    Files.createFile(base);
    assertThat(entry()).isEmpty();
    environment.put("NM4J_AOT_CACHE", "off");
    assertThat(entry()).isEmpty();
    assertThat(directory.resolve("off")).doesNotExist();
  }

  @Test
  @Tag("full")
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void concurrentFirstRunsBuildOneCacheThatLaterRunsUseUnlessItIsDamaged() throws Exception {
    installJars();
    Files.writeString(directory.resolve("Hello.java"), PROGRAM);
    try (Tool first = start("run", "-n", "2", "Hello.java");
        Tool second = start("exec", "Hello.java")) {
      for (Tool tool : List.of(first, second)) {
        assertThat(tool.expectStatus(0).out() + tool.err()).isEqualTo("done\n");
      }
    }
    await().atMost(Duration.ofMinutes(10)).until(() -> cached(".*\\.log").isEmpty());
    assertThat(cached("(?!lock).*")).hasSize(1);
    Path entry = cached("[0-9a-f]+").getFirst();

    assertThat(nm4j("run", "-J-verbose:class", "Hello.java")).contains(CACHED);
    assertThat(nm4j("exec", "-J-verbose:class", "Hello.java")).contains(CACHED);
    String crowded = Integer.toString(Math.min(4, Runtime.getRuntime().availableProcessors() + 1));
    assertThat(nm4j("run", "-n", crowded, "Hello.java")).isEqualTo("done\n");
    assertThat(nm4j("run", "-Xshare:off", "Hello.java")).isEqualTo("done\n");

    Files.createFile(Path.of(entry + ".log")); // Keeps a builder from outliving the test.
    for (String name : List.of("tool.aot", "rank.aot")) {
      byte[] bytes = Files.readAllBytes(entry.resolve(name));
      Arrays.fill(bytes, bytes.length / 4, bytes.length / 2, (byte) 1);
      Files.write(entry.resolve(name), bytes);
    }
    assertThat(nm4j("run", "-n", "2", "Hello.java")).isEqualTo("done\n");
  }

  private List<Path> cached(String names) throws IOException {
    try (Stream<Path> files = Files.list(base.resolve("nm4j"))) {
      return files.filter(file -> file.getFileName().toString().matches(names)).toList();
    }
  }

  /** The entry that the script gives the tool, or an empty string. */
  private String entry() throws Exception {
    String option = "-Dio.nm4j.cli.aot=";
    return nm4j("run")
        .lines()
        .filter(line -> line.startsWith(option))
        .map(line -> line.substring(option.length()))
        .findAny()
        .orElse("");
  }

  private String nm4j(String... arguments) throws Exception {
    try (Tool tool = start(arguments)) {
      assertThat(tool.expectStatus(0).err()).isEmpty();
      return tool.out();
    }
  }

  private Tool start(String... arguments) throws IOException {
    var command = new ArrayList<>(List.of(lib.resolveSibling("bin/nm4j").toString()));
    command.addAll(List.of(arguments));
    return new Tool(directory, environment, command);
  }

  /** A JDK whose java prints its arguments. */
  private Path installEchoingJdk() throws IOException {
    Path jdk = directory.resolve("jdk");
    Files.createDirectories(jdk.resolve("bin"));
    Files.createDirectories(jdk.resolve("lib/server"));
    Files.writeString(jdk.resolve("release"), "JAVA_VERSION=\"25\"\n");
    for (String name : List.of("bin/java", "bin/javac", "lib/modules", "lib/server/libjvm.so")) {
      chmod(Files.writeString(jdk.resolve(name), "#!/bin/sh\nprintf '%s\\n' \"$@\""), "rwx------");
    }
    Files.createFile(lib.resolve("nm-cli-1.jar"));
    environment.put("JAVA_HOME", jdk.toString());
    return jdk;
  }

  /** Packs the test's class path as jars, since a JVM caches no class from a directory. */
  private void installJars() throws Exception {
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
    Path tool = Path.of(Main.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    int count = 0;
    for (String name : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path entry = Path.of(name);
      if (Files.isDirectory(entry.resolve("io"))) {
        Path packed = lib.resolve((entry.equals(tool) ? "nm-cli-" : "module-") + count++ + ".jar");
        assertThat(jar.run(System.out, System.err, "cf", packed.toString(), "-C", name, "io"))
            .isZero();
      } else if (name.endsWith(".jar")) {
        Files.copy(entry, lib.resolve(entry.getFileName()));
      }
    }
  }

  private static Path chmod(Path path, String mode) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }
}
