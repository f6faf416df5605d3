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
  private byte last = '\n';

  /** Whether the unfinished line has a carriage return. */
  private boolean redrawn;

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
        if (unfinished != null && !writer.equals(unfinished)) {
          // The progress bars of several ranks are drawn over each other.
          if (!redrawn || (last != '\r' && bytes[0] != '\r')) {
            stream.write('\n');
            redrawn = false;
          }
          last = '\n';
        }
        int start = 0;
        for (int i = 0; i < length; last = bytes[i++]) {
          boolean begins = bytes[i] != '\r' && (last == '\n' || (last == '\r' && bytes[i] != '\n'));
          if (begins && prefix.length > 0) {
            stream.write(bytes, start, i - start);
            stream.write(prefix);
            start = i;
          }
          redrawn = bytes[i] == '\r' || (redrawn && bytes[i] != '\n');
        }
        stream.write(bytes, start, length - start);
        unfinished = last == '\n' ? null : writer;
        stream.flush();
      } catch (IOException e) {
        onBroken.run();
      }
    }
  }
}
