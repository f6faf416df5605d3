package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/**
 * Decides whether a program could notice that the library comes before its own class path, and not
 * after it. It could if it replaces a file of the library, or reads a manifest or the class path.
 */
final class ClassPathOrder {
  /** Reading more than this would take about as long as the AOT cache saves. */
  static final int MAX_FILES = 4000;

  private static final int MAX_CLASS_BYTES = 16 << 20;

  /** Text in a class that looks at the order. Every jar has a manifest, and the first is found. */
  private static final List<String> ORDER_SENSITIVE = List.of("MANIFEST.MF", "java.class.path");

  private interface Content {
    InputStream open() throws IOException;
  }

  private final List<JarFile> library = new ArrayList<>();
  private int filesLeft = MAX_FILES;
  private int bytesLeft = MAX_CLASS_BYTES;

  private ClassPathOrder() {}

  /** Also true if that cannot be found out quickly. */
  static boolean matters(ClassPath own, ClassPath library) {
    try {
      return new ClassPathOrder().compare(own, library);
    } catch (IOException | UncheckedIOException | SecurityException _) {
      return true;
    }
  }

  private boolean compare(ClassPath own, ClassPath libraryPath) throws IOException {
    try {
      for (Path jar : libraryPath.entries()) {
        library.add(open(jar));
      }
      for (Path entry : own.entries()) {
        if (Files.isDirectory(entry) ? inDirectory(entry) : Files.exists(entry) && inJar(entry)) {
          return true;
        }
      }
      return false;
    } finally {
      for (JarFile jar : library) {
        jar.close();
      }
    }
  }

  private boolean inDirectory(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      for (var walk = files.iterator(); walk.hasNext(); ) {
        Path file = walk.next();
        if (--filesLeft < 0
            || (Files.isRegularFile(file)
                && inFile(root.relativize(file).toString(), () -> Files.newInputStream(file)))) {
          return true;
        }
      }
      return false;
    }
  }

  private boolean inJar(Path path) throws IOException {
    try (JarFile jar = open(path)) {
      Manifest manifest = jar.getManifest();
      filesLeft -= jar.size();
      if (filesLeft < 0
          || (manifest != null
              && manifest.getMainAttributes().containsKey(Attributes.Name.CLASS_PATH))) {
        return true;
      }
      for (JarEntry entry : jar.versionedStream().toList()) {
        if (!entry.isDirectory() && inFile(entry.getName(), () -> jar.getInputStream(entry))) {
          return true;
        }
      }
      return false;
    }
  }

  private boolean inFile(String name, Content content) throws IOException {
    if (name.equals(JarFile.MANIFEST_NAME) || name.equals("module-info.class")) {
      return false;
    }
    if (library.stream().anyMatch(jar -> jar.getEntry(name) != null)) {
      return true;
    }
    if (!name.endsWith(".class")) {
      return false;
    }
    try (InputStream in = content.open()) {
      String text = new String(in.readNBytes(bytesLeft), ISO_8859_1);
      bytesLeft -= text.length();
      return bytesLeft == 0 || ORDER_SENSITIVE.stream().anyMatch(text::contains);
    }
  }

  private static JarFile open(Path jar) throws IOException {
    return new JarFile(jar.toFile(), false, JarFile.OPEN_READ, Runtime.version());
  }
}
