package io.nm4j.integration.release;

import io.nm4j.integration.jobs.Command;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * A Maven repository in which this build is installed. All other groups are links into the user's
 * repository, so nothing is downloaded twice, and nm4j is never installed there.
 */
record LocalRepository(Path directory) implements AutoCloseable {
  static LocalRepository create(Path directory) throws Exception {
    Path users = Path.of(System.getProperty("localRepository"));
    linkAllBut("io", users, directory);
    linkAllBut("nm4j", users.resolve("io"), directory.resolve("io"));

    Path group = directory.resolve("io/nm4j");
    install(group, "nm4j-parent", Command.ROOT.resolve("pom.xml"), ".pom");
    install(group, "nm4j-bom", Command.ROOT.resolve("nm4j-bom/pom.xml"), ".pom");
    for (String module : Release.managedBy("nm4j-bom/pom.xml")) {
      install(group, module, Command.ROOT.resolve(module, "pom.xml"), ".pom");
      install(group, module, Release.jar(module, ""), ".jar");
    }
    return new LocalRepository(directory);
  }

  /** Removes the links, so that nothing that cleans up after it can follow them. */
  @Override
  public void close() throws IOException {
    try (Stream<Path> files = Files.walk(directory, 2)) {
      for (Path link : files.filter(Files::isSymbolicLink).toList()) {
        Files.delete(link);
      }
    }
  }

  private static void linkAllBut(String name, Path from, Path to) throws IOException {
    Files.createDirectories(to);
    try (DirectoryStream<Path> groups = Files.newDirectoryStream(from, p -> !p.endsWith(name))) {
      for (Path group : groups) {
        Files.createSymbolicLink(to.resolve(group.getFileName()), group.toAbsolutePath());
      }
    }
  }

  private static void install(Path group, String artifact, Path file, String extension)
      throws IOException {
    Path version = Files.createDirectories(group.resolve(artifact, Release.VERSION));
    Files.copy(file, version.resolve(artifact + "-" + Release.VERSION + extension));
  }
}
