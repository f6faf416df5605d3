package io.nm4j.core.driver;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.time.Timers;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Accepts from one listening socket, also while descriptors or memory are short. Owned by the
 * engine.
 *
 * <p>It never takes the last few descriptors of the process, which class loading, logging and
 * established links need. In a shortage callers first wait in the kernel's backlog. If it lasts for
 * a quarter of {@code peer.timeout} they are refused, so that they learn the cause.
 *
 * @param <C> an accepted connection
 */
public final class AcceptLoop<C> {
  /** What a refused caller reports. */
  public static final String REFUSAL =
      "the peer is out of file descriptors or memory, and accepts no connection for now";

  private static final Log CANNOT_ACCEPT = Log.warning();
  private static final int BATCH = 16;
  private static final int SPARE_DESCRIPTORS = 4;
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(100);

  /** Failures that are further apart than this belong to different shortages. */
  private static final long SHORTAGE_GAP_NANOS = 10 * RETRY_NANOS;

  private static final File NULL_DEVICE = new File("/dev/null");

  /** A driver's listening socket. */
  public interface Source<C> {
    /** The next connection, or null if none waits. */
    @Nullable C accept() throws IOException;

    /** Takes a connection over. If it throws, it has closed the connection. */
    void admit(C connection);

    /** Tells the caller of the shortage, and closes the connection. */
    void refuse(C connection);

    /** Starts or stops the calls of {@link AcceptLoop#run}. */
    void setWatched(boolean watched) throws IOException;
  }

  private final String driver;
  private final Source<C> source;
  private final Timers timers;
  private final Timers.Timer retry;
  private final Counter refused;
  private final long patienceNanos;
  private final int spareCount = NULL_DEVICE.canRead() ? SPARE_DESCRIPTORS : 0;
  private final Queue<FileInputStream> spares = new ArrayDeque<>(SPARE_DESCRIPTORS);
  private final Queue<C> accepted = new ArrayDeque<>(BATCH);
  private long shortageStart;
  private long lastFailure;

  public AcceptLoop(DriverHost host, String driver, Source<C> source) {
    this.driver = driver;
    this.source = source;
    timers = host.timers();
    retry = timers.timer(this::resume);
    refused = host.counters().counter(driver + ".accepts.refused");
    patienceNanos = host.settings().get(EngineSettings.PEER_TIMEOUT).toNanos() / 4;
    lastFailure = timers.now() - 2 * SHORTAGE_GAP_NANOS;
  }

  /** Accepts a batch. For when the socket is readable. */
  public void run() {
    Throwable shortage = acceptBatch();
    for (C connection; (connection = accepted.poll()) != null; ) {
      try {
        source.admit(connection);
      } catch (OutOfMemoryError e) {
        refused.increment();
        shortage = e;
      }
    }
    if (shortage != null) {
      pause(shortage);
    }
  }

  /** Stops retrying. The driver closes the socket. */
  public void close() {
    retry.cancel();
  }

  /** Holds the spare descriptors meanwhile, so that the kernel enforces the margin. */
  private @Nullable Throwable acceptBatch() {
    try {
      try {
        while (spares.size() < spareCount) {
          spares.add(new FileInputStream(NULL_DEVICE));
        }
        for (C connection; accepted.size() < BATCH && (connection = source.accept()) != null; ) {
          accepted.add(connection);
        }
        return null;
      } finally {
        for (FileInputStream spare; (spare = spares.poll()) != null; ) {
          spare.close();
        }
      }
    } catch (IOException | OutOfMemoryError e) {
      return e;
    }
  }

  private void pause(Throwable shortage) {
    long now = timers.now();
    boolean first = now - lastFailure > SHORTAGE_GAP_NANOS;
    lastFailure = now;
    if (first) {
      shortageStart = now;
    }
    retry.setIn(RETRY_NANOS);
    try {
      // A connection that waits would keep the engine awake.
      source.setWatched(false);
      if (first) {
        CANNOT_ACCEPT.log("cannot accept a peer over {}: {}", driver, describe(shortage));
      } else if (now - shortageStart >= patienceNanos) {
        refuseBatch();
      }
    } catch (IOException | OutOfMemoryError e) {
      // Not even a refusal is possible, so callers wait for the next try.
    }
  }

  private void refuseBatch() throws IOException {
    C connection;
    for (int i = 0; i < 4 * BATCH && (connection = source.accept()) != null; i++) {
      refused.increment();
      source.refuse(connection);
    }
  }

  private void resume() {
    try {
      source.setWatched(true);
    } catch (IOException | OutOfMemoryError e) {
      retry.setIn(RETRY_NANOS);
    }
  }

  /** The text of a shortage for an error message, with the remedy if it is known. */
  public static String describe(Throwable shortage) {
    String text = shortage.getMessage();
    if (text == null) {
      return shortage.getClass().getSimpleName();
    }
    return text.contains("Too many open files") && !text.contains("ulimit")
        ? "too many open files in this process; raise the limit with \"ulimit -n\""
        : text;
  }
}
