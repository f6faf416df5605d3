package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The private directory of a job, and a shell process that cleans up even if the launcher is
 * killed.
 *
 * <p>The shell waits for the end of a pipe that only the launcher holds. Then it kills every rank
 * that has a file in {@code ranks/}, and removes the directory. A rank creates its file before it
 * starts its JVM and exits if it cannot, so the shell misses no rank.
 */
final class JobDirectory implements AutoCloseable {
  private static final String CLEANUP_SCRIPT =
      """
      trap '' HUP INT QUIT TERM TSTP USR1 USR2
      read -r _
      until rmdir "$0/ranks" || [ ! -d "$0/ranks" ]; do
        for rank in "$0"/ranks/*; do kill -s KILL "${rank##*/}"; rm -f "$rank" || exit; done
      done
      rm -rf "$0"
      """;
  private static final String REGISTER_SCRIPT = ": >\"$0/ranks/$$\" && exec \"$@\"";

  private static final int MAX_SOCKET_PATH = 100;

  private final Path path;
  private final Process cleanupProcess;

  JobDirectory() throws IOException {
    path = create().toAbsolutePath();
    cleanupProcess =
        new ProcessBuilder("/bin/sh", "-c", CLEANUP_SCRIPT, path.toString())
            .directory(path.toFile())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    Files.createDirectory(path.resolve("ranks"));
  }

  Path resolve(String name) {
    return path.resolve(name);
  }

  /** The same file by a name that is short enough for a Unix socket. */
  Path resolveSocket(String name) {
    Path whole = resolve(name);
    return whole.toString().getBytes(UTF_8).length <= MAX_SOCKET_PATH
        ? whole
        : Path.of("/proc/" + cleanupProcess.pid() + "/cwd", name);
  }

  /** Wraps a command so that its process first creates its file in {@code ranks/}. */
  List<String> registering(List<String> command) {
    var wrapped = new ArrayList<>(List.of("/bin/sh", "-c", REGISTER_SCRIPT, path.toString()));
    wrapped.addAll(command);
    return wrapped;
  }

  /** Call when a rank has ended, since another process may now get its id. */
  void unregister(long pid) {
    var _ = path.resolve("ranks/" + pid).toFile().delete();
  }

  @Override
  public void close() throws IOException {
    cleanupProcess.getOutputStream().close();
    var _ = cleanupProcess.onExit().join();
  }

  private static Path create() throws IOException {
    List<String> parents =
        Stream.of(
                System.getProperty("java.io.tmpdir"),
                System.getenv("TMPDIR"),
                System.getenv("XDG_RUNTIME_DIR"),
                "/dev/shm",
                "/var/tmp",
                System.getenv("HOME"),
                ".")
            .filter(parent -> parent != null && !parent.isBlank())
            .distinct()
            .toList();
    for (String parent : parents) {
      try {
        return Files.createTempDirectory(Path.of(parent), "nm4j-");
      } catch (IOException | InvalidPathException _) {
        // The next may be writable.
      }
    }
    throw new IOException(
        "the job needs a directory, and none of %s is writable; set TMPDIR".formatted(parents));
  }
}
