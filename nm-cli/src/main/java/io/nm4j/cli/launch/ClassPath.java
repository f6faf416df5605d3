package io.nm4j.cli.launch;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A list of jars and directories. Immutable. */
public record ClassPath(List<Path> entries) {
  /** Matched by file name, so that {@code nm4j run} loads no class of a library it does not use. */
  private static final String TOOL_JARS = "(picocli|HdrHistogram|gson|error_prone_annotations)-.*";

  public ClassPath {
    entries = List.copyOf(entries);
  }

  /** Reads a class path as {@code java} does, where {@code lib/*} stands for the jars in lib. */
  public static ClassPath parse(String text) throws IOException {
    var entries = new ArrayList<Path>();
    for (String entry : text.isEmpty() ? new String[0] : text.split(File.pathSeparator, -1)) {
      Path path = Path.of(entry).toAbsolutePath();
      Path directory = path.getParent();
      if (path.endsWith("*") && directory != null && Files.isDirectory(directory)) {
        try (Stream<Path> files = Files.list(directory)) {
          files.filter(ClassPath::isJar).sorted().forEach(entries::add);
        }
      } else {
        entries.add(path);
      }
    }
    return new ClassPath(entries);
  }

  /** Everything that the tool itself runs with. */
  public static ClassPath tool() {
    return new ClassPath(
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toAbsolutePath().normalize())
            .toList());
  }

  /** nm4j and what it needs, without the tool and its libraries. */
  public static ClassPath library() {
    Path own = home(ClassPath.class);
    return new ClassPath(
        tool().entries.stream()
            .filter(e -> !e.equals(own) && !String.valueOf(e.getFileName()).matches(TOOL_JARS))
            .toList());
  }

  static ClassPath of(Path entry) {
    return new ClassPath(List.of(entry.toAbsolutePath()));
  }

  static boolean isJar(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".jar");
  }

  ClassPath then(ClassPath later) {
    return new ClassPath(Stream.concat(entries.stream(), later.entries.stream()).toList());
  }

  ClassPath without(ClassPath others) {
    return new ClassPath(entries.stream().filter(e -> !others.entries.contains(e)).toList());
  }

  @Override
  public String toString() {
    return entries.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
  }

  private static Path home(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }
}
