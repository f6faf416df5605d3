package io.nm4j.core.driver;

import io.nm4j.core.time.Timers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Consumer;

/**
 * Accepted connections whose handshake has not finished, bounded in number and in time. A real peer
 * finishes quickly, so a full table drops its oldest entry and not the new one. Owned by the
 * engine.
 */
public final class HalfOpenTable<T> {
  private final Timers timers;
  private final int limit;
  private final long timeoutNanos;
  private final Consumer<T> onDrop;
  private final SequencedMap<T, Timers.Timer> deadlines = new LinkedHashMap<>();

  /** {@code onDrop} closes a connection, which has already left the table. */
  public HalfOpenTable(Timers timers, int limit, long timeoutNanos, Consumer<T> onDrop) {
    this.timers = timers;
    this.limit = limit;
    this.timeoutNanos = timeoutNanos;
    this.onDrop = onDrop;
  }

  /** Adds a connection. At its deadline {@code lastAttempt} runs, and may still remove it. */
  public void add(T connection, Runnable lastAttempt) {
    if (deadlines.size() >= limit) {
      drop(deadlines.firstEntry().getKey());
    }
    addBeyondLimit(connection, lastAttempt);
  }

  /** The same for a connection that the application has accepted, and whose number it limits. */
  public void addBeyondLimit(T connection, Runnable lastAttempt) {
    Timers.Timer deadline =
        timers.timer(
            () -> {
              lastAttempt.run();
              drop(connection);
            });
    deadline.setIn(timeoutNanos);
    deadlines.put(connection, deadline);
  }

  /** Removes a connection without closing it, and returns whether it was in the table. */
  public boolean remove(T connection) {
    Timers.Timer deadline = deadlines.remove(connection);
    if (deadline != null) {
      deadline.cancel();
    }
    return deadline != null;
  }

  /** Removes and closes a connection, if it is in the table. */
  public void drop(T connection) {
    if (remove(connection)) {
      onDrop.accept(connection);
    }
  }

  /** A copy, oldest first. */
  public List<T> connections() {
    return List.copyOf(deadlines.keySet());
  }

  public void dropAll() {
    connections().forEach(this::drop);
  }
}
