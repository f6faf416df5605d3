package io.nm4j.cli.launch;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Copies one stream of one rank to a {@link SharedOutput} in whole lines or redrawn progress bars,
 * on a thread of its own.
 */
final class LineForwarder {
  /** A longer line is written in pieces, between which another rank's line may come. */
  private static final int LINE_LIMIT = 4 << 20;

  /** A progress bar has a carriage return within so many bytes. */
  private static final int BAR_LIMIT = 1024;

  private static final Duration PROMPT_PAUSE = Duration.ofMillis(200);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(2);

  private final InputStream input;
  private final SharedOutput output;
  private final byte[] prefix;
  private final boolean prompts;
  private final Thread thread =
      Thread.ofPlatform().daemon().name("output").unstarted(this::forward);

  /** Incremented before and after each read, so it is odd while the thread is reading. */
  private volatile int phase;

  /** With {@code prompts}, an unfinished line is shown after a pause, for a person to answer. */
  LineForwarder(InputStream input, SharedOutput output, String prefix, boolean prompts) {
    this.input = input;
    this.output = output;
    this.prefix = prefix.getBytes(US_ASCII);
    this.prompts = prompts;
  }

  LineForwarder start() {
    thread.start();
    return this;
  }

  /**
   * Waits for the last output of a rank that has ended. It waits as long as a write blocks, but
   * gives up on a read that blocks, since a child of the rank may keep the pipe open.
   */
  void finish() throws InterruptedException {
    int before;
    do {
      before = phase;
    } while (!thread.join(DRAIN_TIMEOUT) && (before % 2 == 0 || phase != before));
  }

  private void forward() {
    byte[] buffer = new byte[16 << 10];
    int held = 0;
    try (input) {
      for (int count, reads = 0; ; reads++) {
        phase = 2 * reads + 1;
        count = input.read(buffer, held, buffer.length - held);
        phase = 2 * reads + 2;
        if (count < 0) {
          break;
        }
        int whole = held + count;
        while (whole > held && buffer[whole - 1] != '\n') {
          whole--;
        }
        boolean noLine = whole == held;
        held += count;
        if (noLine) {
          whole = held == LINE_LIMIT ? held : 0;
        }
        held = emit(buffer, whole, held);
        if (held > 0 && (redraws(buffer, held) || (prompts && isPaused()))) {
          held = emit(buffer, held, held);
        }
        if (held == buffer.length) {
          buffer = Arrays.copyOf(buffer, 2 * held);
        }
      }
    } catch (IOException | InterruptedException _) {
      // The stream has ended.
    }
    var _ = emit(buffer, held, held);
  }

  /** Writes the start of the buffer, moves the rest to the front, and returns the rest's length. */
  private int emit(byte[] buffer, int length, int held) {
    if (length > 0) {
      output.write(this, prefix, buffer, length);
      System.arraycopy(buffer, length, buffer, 0, held - length);
    }
    return held - length;
  }

  /** Whether this unfinished line is a progress bar. */
  private static boolean redraws(byte[] buffer, int held) {
    return IntStream.range(0, Math.min(held, BAR_LIMIT)).anyMatch(i -> buffer[i] == '\r');
  }

  private boolean isPaused() throws IOException, InterruptedException {
    for (long waited = 0; waited < PROMPT_PAUSE.toMillis(); waited++) {
      if (input.available() > 0) {
        return false;
      }
      Thread.sleep(1);
    }
    return true;
  }
}
