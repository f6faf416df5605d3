package io.nm4j.benchmarks.suite;

import io.nm4j.cli.launch.ClassPath;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A built checkout of nm4j: the one under test, or a baseline to compare it with.
 *
 * @param name what the names of its contenders begin with
 * @param classPath its benchmarks, its modules and their libraries
 */
public record Build(String name, Path root, ClassPath classPath) {
  public static final String CURRENT = "nm4j";
  public static final String BASELINE = "baseline nm4j";

  public static Build current(Path root) {
    return new Build(CURRENT, root, ClassPath.tool());
  }

  public static Build baseline(Path root) throws IOException {
    Path jar = root.resolve("benchmarks/target/benchmarks.jar");
    Path libraries = jar.resolveSibling("libraries.txt");
    if (!Files.isRegularFile(jar) || !Files.isRegularFile(libraries)) {
      throw new IOException(
          root + " is not a built checkout of nm4j; run \"benchmarks/run --list\" in it");
    }
    String entries = jar + File.pathSeparator + Files.readString(libraries).strip();
    return new Build(BASELINE, root.toAbsolutePath(), ClassPath.parse(entries));
  }
}
