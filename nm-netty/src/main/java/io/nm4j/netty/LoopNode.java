package io.nm4j.netty;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeLoop;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.bridge.SocketWireup;
import io.nm4j.core.driver.Channels;
import io.nm4j.core.log.Log;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The node of one event loop, and the events that are due. The engine's callbacks only record what
 * happened and schedule a {@link Task}. Netty's handlers run in those tasks, after the poll, so
 * they may write, close and poll again. Owned by the event loop, except for {@link #wakeUp}.
 */
final class LoopNode {
  private static final Log TASK_THREW = Log.error();
  private static final Log CANNOT_CLOSE = Log.warning();

  /** A kernel would have noticed a peer's close by now, however busy the event loop was. */
  private static final long STALE_NANOS = 1_000_000;

  /** Enough for a control frame to be read and acted on, or queued and written. */
  private static final int CATCH_UP_POLLS = 8;

  /** What the loop ends when it terminates. */
  final Set<Registration> registrations = new LinkedHashSet<>();

  final Set<SocketWatch> watches = new LinkedHashSet<>();

  /** The writers that hold bytes of successful writes, because the server has yet to accept. */
  final Set<ChannelWriter> earlyWriters = new HashSet<>();

  final SocketWireup wireup;
  final Channels channels;
  final Duration peerTimeout;

  private final NodeLoop loop;
  private final ArrayDeque<Task> due = new ArrayDeque<>();
  private long lastPoll;
  private @Nullable Throwable failure;

  LoopNode(NodeConfig config) throws IOException {
    peerTimeout = NodeAccess.get().setting(config, "peer.timeout", Duration.class);
    loop = NodeLoop.open(config);
    try {
      catchUp();
      wireup = NodeAccess.get().socketWireup(loop.node());
      channels = wireup.channels();
    } catch (IOException | RuntimeException e) {
      loop.close();
      throw e;
    }
    var _ = loop.node().onClose().subscribe(null, cause -> failure = cause);
  }

  /** Runs once after the current or next poll, however often it is scheduled until then. */
  final class Task {
    private final Runnable action;
    private boolean scheduled;

    private Task(Runnable action) {
      this.action = action;
    }

    void schedule() {
      if (!scheduled) {
        scheduled = true;
        due.add(this);
      }
    }
  }

  Task newTask(Runnable action) {
    return new Task(action);
  }

  Node node() {
    return loop.node();
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** Polls, for up to {@code maxWaitNanos} if nothing is due. Returns how many tasks it ran. */
  int run(long maxWaitNanos) {
    var _ = loop.poll(Duration.ofNanos(due.isEmpty() ? maxWaitNanos : 0));
    lastPoll = System.nanoTime();
    return runDue();
  }

  /** Lets the engine do what it has queued. Runs no task. */
  void catchUp() {
    int polls = 0;
    while (polls < CATCH_UP_POLLS && loop.poll()) {
      polls++;
    }
    lastPoll = System.nanoTime();
  }

  void catchUpIfStale() {
    if (System.nanoTime() - lastPoll > STALE_NANOS) {
      catchUp();
    }
  }

  void wakeUp() {
    loop.wakeUp();
  }

  void closeChannels() {
    for (Registration registration : List.copyOf(registrations)) {
      try {
        if (failure != null && registration.handle instanceof ChannelHandle ours) {
          ours.report(SocketExceptions.ofTransfer(failure));
        }
        registration.handle.close();
      } catch (Exception e) {
        CANNOT_CLOSE.logThrown(e, "cannot close a channel");
      }
    }
  }

  /** Waits until the peers hold what was written, for up to {@code peer.timeout}. */
  void close() {
    var _ = runDue();
    closeChannels();
    long deadline = System.nanoTime() + peerTimeout.toNanos();
    for (long left;
        !earlyWriters.isEmpty() && failure == null && (left = deadline - System.nanoTime()) > 0; ) {
      var _ = Thread.interrupted();
      var _ = run(left);
    }
    if (!earlyWriters.isEmpty()) {
      CANNOT_CLOSE.log(
          "an event loop has ended, and no server has accepted what {} of its channels wrote",
          earlyWriters.size());
    }
    List.copyOf(watches).forEach(SocketWatch::close);
    try {
      loop.close();
    } catch (PeerLostException e) {
      CANNOT_CLOSE.log("an event loop has ended: {}", e.getMessage());
    }
  }

  /** Tasks that these schedule wait for the next poll, so that no channel keeps the loop. */
  private int runDue() {
    int count = due.size();
    for (int i = 0; i < count; i++) {
      Task task = due.remove();
      task.scheduled = false;
      try {
        task.action.run();
      } catch (RuntimeException | Error e) {
        TASK_THREW.logThrown(e, "an event of a channel was not handled");
      }
    }
    return count;
  }
}
