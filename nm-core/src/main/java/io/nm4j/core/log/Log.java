package io.nm4j.core.log;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One kind of log record, with a rate limit of its own. Keep it in a field, and use it from any
 * thread:
 *
 * <pre>{@code
 * private static final Log CANNOT_ACCEPT = Log.warning();
 * CANNOT_ACCEPT.log("cannot accept a peer over {}: {}", driver, reason);
 * }</pre>
 *
 * <p>No method throws, even without heap or descriptors. Each {@code {}} stands for the next
 * argument. A record is one line of plain text whatever its arguments hold, so they may come from a
 * peer.
 */
public final class Log {
  static final int RECORDS_PER_INTERVAL = 20;
  static final long INTERVAL = 10_000_000_000L;

  /** The kinds with suppressed records that have not been reported. Each is here at most once. */
  private static final Queue<Log> SUPPRESSING = new ConcurrentLinkedQueue<>();

  private final Level level;
  private final LongSupplier clock;
  private long intervalStart;
  private int written;
  private long suppressed;
  private String lastLine = "";
  private boolean listed;

  Log(Level level, LongSupplier clock) {
    this.level = level;
    this.clock = clock;
  }

  public static Log error() {
    return at(Level.ERROR);
  }

  public static Log warning() {
    return at(Level.WARNING);
  }

  public static Log info() {
    return at(Level.INFO);
  }

  public static Log debug() {
    return at(Level.DEBUG);
  }

  /** Loads this package and finds the logger, which both need descriptors that may run out. */
  public static void prepare() {
    var _ = LogLine.format("");
    var _ = LogOutput.isEnabled(Level.ERROR);
  }

  /**
   * Says how many records were suppressed, for each kind whose interval is over, or for every kind
   * if {@code all}. Without this, the end of a burst would be reported only by the next burst.
   */
  public static void reportSuppressed(boolean all) {
    try {
      for (Log kind : SUPPRESSING) {
        kind.report(all);
      }
    } catch (Throwable noHeap) {
      // The next call reports the rest.
    }
  }

  /** A peer's text as one line with no control characters, for the message of an exception. */
  public static String escape(String text) {
    return LogLine.format("{}", text);
  }

  /** Whether the logger takes this kind, for a caller whose arguments are costly to make. */
  public boolean isEnabled() {
    return LogOutput.isEnabled(level);
  }

  public void log(String template, @Nullable Object... arguments) {
    logThrown(null, template, arguments);
  }

  /** Logs a record with the stack trace of {@code thrown}. */
  public void logThrown(
      @Nullable Throwable thrown, String template, @Nullable Object... arguments) {
    try {
      if (isEnabled()) {
        report(false);
        if (admit()) {
          String line = LogLine.format(template, arguments);
          remember(line);
          LogOutput.write(level, line, thrown);
        }
      }
    } catch (Throwable noHeap) {
      // The caller's own work matters more than the record of it.
    }
  }

  private static Log at(Level level) {
    return new Log(level, System::nanoTime);
  }

  private synchronized boolean admit() {
    long now = clock.getAsLong();
    if (written == 0 || now - intervalStart >= INTERVAL) {
      intervalStart = now;
      written = 0;
    }
    if (written < RECORDS_PER_INTERVAL) {
      written++;
      return true;
    }
    suppressed++;
    listed = listed || SUPPRESSING.add(this);
    return false;
  }

  private synchronized void remember(String line) {
    lastLine = line;
  }

  private void report(boolean early) {
    String line;
    synchronized (this) {
      if (suppressed == 0 || (!early && clock.getAsLong() - intervalStart < INTERVAL)) {
        return;
      }
      line = LogLine.format("suppressed {} more records like this one: {}", suppressed, lastLine);
      suppressed = 0;
      listed = false;
      SUPPRESSING.remove(this);
    }
    LogOutput.write(level, line, null);
  }
}
