package io.nm4j.cli.launch;

import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/**
 * One of the launcher's output streams, on which no two ranks share a line. Safe for any thread.
 */
final class SharedOutput {
  /** Shared by standard output and standard error, which often lead to the same pipe. */
  private static final Object LOCK = new Object();

  private final OutputStream stream;
  private final Runnable onBroken;
  private @Nullable Object unfinished;

  /** {@code onBroken} runs whenever a write fails, as it does once the reader has gone. */
  SharedOutput(OutputStream stream, Runnable onBroken) {
    this.stream = stream;
    this.onBroken = onBroken;
  }

  /**
   * Writes whole lines, the last of which may lack its newline. If so, the same writer's next bytes
   * continue that line, and any other writer's start a new one.
   */
  void write(Object writer, byte[] prefix, byte[] bytes, int length) {
    synchronized (LOCK) {
      try {
        boolean continues = writer.equals(unfinished);
        if (unfinished != null && !continues) {
          stream.write('\n');
        }
        int start = 0;
        for (int i = 0; i < length; i++) {
          if (i == length - 1 || (bytes[i] == '\n' && prefix.length > 0)) {
            stream.write(prefix, 0, start == 0 && continues ? 0 : prefix.length);
            stream.write(bytes, start, i + 1 - start);
            start = i + 1;
          }
        }
        unfinished = bytes[length - 1] == '\n' ? null : writer;
        stream.flush();
      } catch (IOException e) {
        onBroken.run();
      }
    }
  }
}
