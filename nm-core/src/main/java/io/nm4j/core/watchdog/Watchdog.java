package io.nm4j.core.watchdog;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.log.Log;
import io.nm4j.core.log.Span;
import io.nm4j.core.log.Trace;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.wire.NodeId;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reports a callback that blocks one engine. Its public methods are for any thread; the rest
 * belongs to the {@link WatchdogThread}.
 */
public final class Watchdog {
  private final Log blockedLog = Log.warning();
  private final Log resumedLog = Log.warning();
  private final NodeId node;
  private final EventLoop loop;
  private final BlockDetector detector;
  private final Counter times;
  private final Counter totalNanos;
  private volatile boolean started;

  /** How long the block that has been logged had lasted at the last sample; 0 if there is none. */
  private long reportedNanos;

  private Span span = Span.NONE;
  private String stack = "";

  public Watchdog(NodeId node, EventLoop loop, Duration threshold, Counters counters) {
    this.node = node;
    this.loop = loop;
    detector = new BlockDetector(loop::cycles, loop::ownerId, threshold.toNanos());
    times = counters.counter("progress.blocked");
    totalNanos = counters.counter("progress.blocked.nanos");
  }

  /** Waits briefly for the shared thread to end, if it has no engine left to watch. */
  public static void awaitExit() throws InterruptedException {
    WatchdogThread.awaitExit();
  }

  public void start() {
    started = true;
    WatchdogThread.add(this);
  }

  public void stop() {
    started = false;
    WatchdogThread.remove(this);
  }

  /** How long the engine has been blocked, or 0 if that is less than the threshold. */
  public long blockedNanos() {
    if (started && !WatchdogThread.ensureRunning()) {
      // With no thread to take samples, the callers of this method take them.
      detector.sample(System.nanoTime(), false);
    }
    return detector.blockedNanos();
  }

  long interval() {
    return detector.interval();
  }

  void check() {
    detector.sample(System.nanoTime(), true);
    long blocked = detector.blockedNanos();
    if (blocked > 0) {
      boolean isNew = reportedNanos == 0;
      totalNanos.add(blocked - reportedNanos);
      reportedNanos = blocked;
      if (isNew) {
        times.increment();
        reportBlocked();
      }
    } else if (reportedNanos > 0) {
      long millis = TimeUnit.NANOSECONDS.toMillis(reportedNanos);
      reportedNanos = 0;
      span.end(stack);
      span = Span.NONE;
      resumedLog.log("node {}: the engine runs again, after at least {} ms", node, millis);
    }
  }

  private void reportBlocked() {
    Thread thread = threadWithId(loop.ownerId());
    String name = thread == null ? "unknown" : thread.getName();
    StackTraceElement[] frames = thread == null ? new StackTraceElement[0] : thread.getStackTrace();
    span = Trace.blocked(node, name);
    stack = Arrays.stream(frames).map(String::valueOf).collect(Collectors.joining("\n"));
    blockedLog.logThrown(
        new BlockedThread(frames),
        "node {}: thread {} has blocked the engine for {} ms, and no gate of the node can move;"
            + " take slow work out of callbacks with publishOn",
        node,
        name,
        TimeUnit.NANOSECONDS.toMillis(reportedNanos));
  }

  /** The loop keeps only an id, since storing a reference would cost each loan a GC barrier. */
  private static @Nullable Thread threadWithId(long id) {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    Thread[] threads = new Thread[2 * root.activeCount()];
    return Arrays.stream(threads, 0, root.enumerate(threads))
        .filter(thread -> thread.threadId() == id)
        .findAny()
        .orElse(null);
  }

  /** Carries another thread's stack to the logger. It is never thrown. */
  private static final class BlockedThread extends Exception {
    private static final long serialVersionUID = 1;

    BlockedThread(StackTraceElement[] frames) {
      super("the stack of the thread that blocks the engine");
      setStackTrace(frames);
    }
  }
}
