package io.nm4j.cli.launch;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * The AOT caches for one JDK and one build of nm4j. An entry appears by a rename, and its files
 * never change, because running JVMs have them mapped.
 *
 * <pre>
 * KEY/{tool,rank,source}.aot   the caches; the script makes KEY from all that they depend on
 * KEY/checksum                 of the caches, since a JVM can crash on a damaged one
 * KEY.log                      the output of a build that is running or has failed
 * work-N/                      an entry that is being built
 * lock                         held by the one builder that may change this directory
 * </pre>
 */
record AotEntry(Path directory) {
  static final int MAX_ENTRIES = 3;

  private static final String KEY = "[0-9a-f]{32}";
  private static final String WORK = "work-";

  /** The kinds of JVM. Each has its own class path or modules, and so its own cache. */
  enum Use {
    TOOL,
    RANK,
    /** A rank that compiles its own source file. */
    SOURCE
  }

  Path file(Use use) {
    return directory.resolve(use.name().toLowerCase(Locale.ROOT) + ".aot");
  }

  Path parent() {
    return directory.resolveSibling("");
  }

  Path log() {
    return directory.resolveSibling(directory.getFileName() + ".log");
  }

  boolean isIntact() {
    try {
      return Files.readString(checksumFile()).equals(checksum());
    } catch (IOException _) {
      return false;
    }
  }

  /** Puts this entry last in the order of eviction, if the directory can be written. */
  void markUsed() {
    var _ = directory.toFile().setLastModified(System.currentTimeMillis());
  }

  /** An empty entry to build in. The caller holds the lock, so earlier ones were abandoned. */
  AotEntry newDraft() throws IOException {
    for (Path abandoned : siblings(WORK + ".*")) {
      delete(abandoned);
    }
    return new AotEntry(Files.createTempDirectory(parent(), WORK));
  }

  /** Makes a draft this entry, and evicts the least recently used. The caller holds the lock. */
  void replaceWith(AotEntry draft) throws IOException {
    for (Use use : Use.values()) {
      Files.setPosixFilePermissions(draft.file(use), PosixFilePermissions.fromString("rw-------"));
      try (var file = FileChannel.open(draft.file(use), StandardOpenOption.WRITE)) {
        file.force(true);
      }
    }
    Files.writeString(draft.checksumFile(), draft.checksum());
    delete(directory);
    evict(KEY, MAX_ENTRIES - 1);
    Files.move(draft.directory, directory);
    Files.deleteIfExists(log());
  }

  /** Bounds what failed builds leave. The caller holds the lock. */
  void evictLogs() throws IOException {
    evict(KEY + "\\.log", MAX_ENTRIES);
  }

  /** Deletes a file or a tree, if it exists. */
  static void delete(Path root) throws IOException {
    if (Files.exists(root)) {
      try (Stream<Path> files = Files.walk(root)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.deleteIfExists(file);
        }
      }
    }
  }

  private void evict(String names, int kept) throws IOException {
    Comparator<Path> newestFirst = Comparator.comparingLong(path -> -path.toFile().lastModified());
    for (Path old : siblings(names).stream().sorted(newestFirst).skip(kept).toList()) {
      delete(old);
    }
  }

  private List<Path> siblings(String names) throws IOException {
    try (Stream<Path> files = Files.list(parent())) {
      return files.filter(file -> String.valueOf(file.getFileName()).matches(names)).toList();
    }
  }

  private Path checksumFile() {
    return directory.resolve("checksum");
  }

  private String checksum() throws IOException {
    var checksum = new CRC32C();
    ByteBuffer block = ByteBuffer.allocateDirect(256 << 10);
    for (Use use : Use.values()) {
      try (var file = FileChannel.open(file(use))) {
        while (file.read(block.clear()) >= 0) {
          checksum.update(block.flip());
        }
      }
    }
    return Long.toHexString(checksum.getValue());
  }
}
