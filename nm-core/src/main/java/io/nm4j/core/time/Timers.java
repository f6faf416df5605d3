package io.nm4j.core.time;

import java.util.Comparator;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/**
 * Deadlines in order. A sorted set, where a wheel is usual, because a sleeping engine needs the
 * earliest deadline and few operations set a timer. Owned by the engine.
 */
public final class Timers {
  private final LongSupplier clock;
  private final long origin;
  private final TreeSet<Timer> pending =
      new TreeSet<>(
          Comparator.<Timer>comparingLong(timer -> timer.deadline)
              .thenComparingLong(timer -> timer.sequence));
  private long sequence;
  private long earliest = Long.MAX_VALUE;

  /** Takes a monotonic clock in nanoseconds. */
  public Timers(LongSupplier clock) {
    this.clock = clock;
    this.origin = clock.getAsLong();
  }

  /** Nanoseconds since this was made. Reads the clock. */
  public long now() {
    return clock.getAsLong() - origin;
  }

  /** A timer that is not yet set. */
  public Timer timer(Runnable action) {
    return new Timer(action);
  }

  /** The earliest deadline on the scale of {@link #now}, or {@code Long.MAX_VALUE}. */
  public long earliest() {
    return earliest;
  }

  /** Runs the timers that are due at {@code now}, and returns how many there were. */
  public int expire(long now) {
    int count = 0;
    // A timer that sets itself again with no delay waits for the next call.
    long setBefore = sequence;
    while (earliest <= now && pending.first().sequence < setBefore) {
      Timer timer = pending.first();
      timer.cancel();
      timer.action.run();
      count++;
    }
    return count;
  }

  public void cancelAll() {
    while (!pending.isEmpty()) {
      pending.first().cancel();
    }
  }

  /** A reusable one-shot timer. */
  public final class Timer {
    private final Runnable action;
    private long deadline;
    private long sequence;
    private boolean set;

    private Timer(Runnable action) {
      this.action = action;
    }

    /** Runs the action after a delay, in place of any earlier setting. */
    public void setIn(long nanos) {
      cancel();
      long now = now();
      deadline = now + Math.clamp(nanos, 0, Long.MAX_VALUE - 1 - now);
      sequence = Timers.this.sequence++;
      set = true;
      pending.add(this);
      earliest = Math.min(earliest, deadline);
    }

    public boolean isSet() {
      return set;
    }

    public void cancel() {
      if (set) {
        set = false;
        pending.remove(this);
        earliest = pending.isEmpty() ? Long.MAX_VALUE : pending.first().deadline;
      }
    }
  }
}
