package io.nm4j.core.time;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Deadlines in order. A binary heap, where a wheel is usual, because a sleeping engine needs the
 * earliest deadline and few operations set a timer. Setting one allocates nothing. Owned by the
 * engine.
 */
public final class Timers {
  private static final int NOT_SET = -1;

  private final LongSupplier clock;
  private final long origin;
  private final List<Timer> heap = new ArrayList<>();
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
    while (earliest <= now && heap.getFirst().sequence < setBefore) {
      Timer timer = heap.getFirst();
      timer.cancel();
      timer.action.run();
      count++;
    }
    return count;
  }

  public void cancelAll() {
    while (!heap.isEmpty()) {
      heap.getLast().cancel();
    }
  }

  /** Puts a timer in a vacant slot, or as far above or below it as its deadline requires. */
  private void place(Timer timer, int slot) {
    while (slot > 0 && timer.isBefore(heap.get((slot - 1) / 2))) {
      slot = move((slot - 1) / 2, slot);
    }
    for (int child; (child = 2 * slot + 1) < heap.size(); slot = move(child, slot)) {
      child += child + 1 < heap.size() && heap.get(child + 1).isBefore(heap.get(child)) ? 1 : 0;
      if (!heap.get(child).isBefore(timer)) {
        break;
      }
    }
    heap.set(slot, timer);
    timer.slot = slot;
  }

  private int move(int from, int to) {
    heap.set(to, heap.get(from));
    heap.get(to).slot = to;
    return from;
  }

  /** A reusable one-shot timer. */
  public final class Timer {
    private final Runnable action;
    private long deadline;
    private long sequence;
    private int slot = NOT_SET;

    private Timer(Runnable action) {
      this.action = action;
    }

    /** Runs the action after a delay, in place of any earlier setting. */
    public void setIn(long nanos) {
      cancel();
      long now = now();
      deadline = now + Math.clamp(nanos, 0, Long.MAX_VALUE - 1 - now);
      sequence = Timers.this.sequence++;
      heap.add(this);
      place(this, heap.size() - 1);
      earliest = Math.min(earliest, deadline);
    }

    public boolean isSet() {
      return slot != NOT_SET;
    }

    public void cancel() {
      if (isSet()) {
        Timer last = heap.removeLast();
        if (last != this) {
          place(last, slot);
        }
        slot = NOT_SET;
        earliest = heap.isEmpty() ? Long.MAX_VALUE : heap.getFirst().deadline;
      }
    }

    private boolean isBefore(Timer other) {
      return deadline != other.deadline ? deadline < other.deadline : sequence < other.sequence;
    }
  }
}
