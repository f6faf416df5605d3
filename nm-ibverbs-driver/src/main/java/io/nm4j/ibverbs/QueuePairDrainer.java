package io.nm4j.ibverbs;

import io.nm4j.core.log.Log;
import io.nm4j.core.time.Timers;
import io.nm4j.srq.CompletionPump;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.QueuePairAttributes;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Takes queue pairs out of use without losing a shared receive buffer. Owned by the engine.
 *
 * <p>Destroying a queue pair may erase its completions, and with them the only record of the
 * buffers that it took. So it is moved to the error state, and then waits for LAST_WQE_REACHED or a
 * deadline. It is destroyed once every completion that existed at that time has been delivered.
 */
final class QueuePairDrainer implements AutoCloseable {
  private static final Log CANNOT_FLUSH = Log.debug();

  private record Draining(RcLink link, long mark) {}

  private final Timers timers;
  private final CompletionPump pump;
  private final long graceNanos;
  private final Consumer<RcLink> destroy;
  private final Map<RcLink, Timers.Timer> flushing = new HashMap<>();
  private final ArrayDeque<Draining> draining = new ArrayDeque<>();

  QueuePairDrainer(Timers timers, CompletionPump pump, long graceNanos, Consumer<RcLink> destroy) {
    this.timers = timers;
    this.pump = pump;
    this.graceNanos = graceNanos;
    this.destroy = destroy;
  }

  void begin(RcLink link) {
    try {
      link.queuePair.modify(QueuePairAttributes.to(QueuePair.State.ERROR));
    } catch (VerbsException e) {
      CANNOT_FLUSH.logThrown(e, "cannot flush a queue pair; it will be destroyed as it is");
    }
    Timers.Timer deadline = timers.timer(() -> flushed(link));
    deadline.setIn(graceNanos);
    flushing.put(link, deadline);
  }

  /** The queue pair will take no more receive buffers. */
  void flushed(RcLink link) {
    Timers.Timer deadline = flushing.remove(link);
    if (deadline != null) {
      deadline.cancel();
      draining.add(new Draining(link, pump.mark()));
    }
  }

  /** Whether a queue pair is waiting only for more polls. */
  boolean isDraining() {
    return !draining.isEmpty();
  }

  int poll() {
    int count = 0;
    while (!draining.isEmpty() && pump.hasDelivered(draining.element().mark())) {
      destroy.accept(draining.remove().link());
      count++;
    }
    return count;
  }

  @Override
  public void close() {
    flushing.values().forEach(Timers.Timer::cancel);
    flushing.clear();
    draining.clear();
  }
}
