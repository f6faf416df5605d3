package io.nm4j.core.log;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/**
 * Writes lines to the system logger {@code io.nm4j}, or to standard error when that logger fails.
 * For any thread, and it never throws.
 */
final class LogOutput {
  private static volatile System.@Nullable Logger logger;
  private static volatile boolean hasWritten;

  private LogOutput() {}

  static boolean isEnabled(Level level) {
    try {
      return logger().isLoggable(level);
    } catch (Throwable noLogger) {
      return level.getSeverity() >= Level.INFO.getSeverity();
    }
  }

  static void write(Level level, String line, @Nullable Throwable thrown) {
    try {
      if (hasWritten || canOpenFiles()) {
        // Neither of these overloads reads the line as a pattern.
        if (thrown == null) {
          logger().log(level, line);
        } else {
          logger().log(level, line, thrown);
        }
        hasWritten = true;
        return;
      }
    } catch (Throwable loggerFailed) {
      // Standard error is already open, and needs less heap.
    }
    writeToStandardError(level, line, thrown);
  }

  private static System.Logger logger() {
    System.Logger found = logger;
    if (found == null) {
      found = System.getLogger("io.nm4j");
      logger = found;
    }
    return found;
  }

  /**
   * A logger's first record makes the JDK read its time zones in a class initializer. Without a
   * free descriptor that fails, and leaves the whole process without time zones for good. Reading
   * them ahead of need would slow every start, so the first record checks for descriptors instead.
   */
  private static boolean canOpenFiles() {
    File zones = new File(System.getProperty("java.home", ""), "lib/tzdb.dat");
    try (var _ = new FileInputStream(zones);
        var _ = new FileInputStream(zones)) {
      return true;
    } catch (IOException e) {
      return !zones.canRead();
    }
  }

  private static void writeToStandardError(Level level, String line, @Nullable Throwable thrown) {
    try {
      // The first use of + would link a call site, which takes much more heap.
      System.err.println(String.join("", "io.nm4j ", level.name(), ": ", line));
      if (thrown != null) {
        thrown.printStackTrace(System.err);
      }
    } catch (Throwable noHeap) {
      // There is nowhere left to write.
    }
  }
}
