package io.nm4j.cli.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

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
      trap '' HUP INT QUIT TERM USR1
      read -r _
      until rmdir "$0/ranks" || [ ! -d "$0/ranks" ]; do
        for rank in "$0"/ranks/*; do kill -s KILL "${rank##*/}"; rm -f "$rank" || exit; done
      done
      rm -rf "$0"
      """;
  private static final String REGISTER_SCRIPT = ": >\"$0/ranks/$$\" && exec \"$@\"";

  private final Path path;
  private final Process cleanupProcess;

  JobDirectory() throws IOException {
    path = Files.createTempDirectory("nm4j-").toAbsolutePath();
    cleanupProcess =
        new ProcessBuilder("/bin/sh", "-c", CLEANUP_SCRIPT, path.toString())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    Files.createDirectory(path.resolve("ranks"));
  }

  Path resolve(String name) {
    return path.resolve(name);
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
}
