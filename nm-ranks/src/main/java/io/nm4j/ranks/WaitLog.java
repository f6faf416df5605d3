package io.nm4j.ranks;

import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.log.Log;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Logs the calls that have waited long: after {@code world.warn.after}, and at doubling intervals.
 */
final class WaitLog {
  /** The text of a query from a rank that has just logged its wait. */
  static final String LONG_WAIT = "long";

  private final Log waiting = Log.warning();
  private final Log unsubscribed = Log.warning();
  private final long first;

  WaitLog(long checksBeforeWarning) {
    first = Math.max(1, checksBeforeWarning);
  }

  /** Returns whether it logged. */
  boolean check(Communicator comm, long age, Object call) {

    boolean due = age % first == 0 && Long.bitCount(age / first) == 1;
    if (due) {
      waiting.log("rank {} of {} has waited {} in {}", comm.rank, comm.size, time(age), call);
    }
    return due;
  }

  void queried(Communicator comm, int sender, WatchdogMessage query) {
    if (query.text().equals(LONG_WAIT) && comm.isUnsubscribed(query.key())) {
      unsubscribed.log(
          "rank {} waits for rank {} in collective {}, {}, which rank {} has called but never subscribed to; add block() or subscribe()",
          sender,
          comm.rank,
          query.key() + 1,
          CallSignature.describe(query.signature()),
          comm.rank);
    }
  }

  /** What {@code stat} shows of a world's calls. */
  static void report(Communicator comm, Consumer<String> line) {
    String rank = "rank %d of %d".formatted(comm.rank, comm.size);
    comm.pending().stream()
        .filter(it -> it.age > 1)
        .forEach(it -> line.accept("%s has waited %s in %s".formatted(rank, time(it.age), it)));
    comm.agreements.entered().stream()
        .filter(it -> it.age > 1)
        .forEach(it -> line.accept("%s has waited %s in %s".formatted(rank, time(it.age), it)));
    comm.mailbox.reportWaits(call -> line.accept(rank + " waits in " + call));
  }

  private static String time(long checks) {
    return NodeAccess.format(Duration.ofNanos(checks * CollectiveWatchdog.CHECK_INTERVAL_NANOS));
  }
}
