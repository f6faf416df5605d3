package io.nm4j.softhca;

/**
 * A timer that is cheap to postpone, as an acknowledgement timer is on every packet. The task
 * scheduled on the fabric is not moved; if it runs before the deadline, it schedules another.
 */
final class LazyTimer {
  private static final long NEVER = Long.MAX_VALUE;

  private final Fabric fabric;
  private final Runnable action;
  private long due = NEVER;
  private long scheduledAt = NEVER;

  LazyTimer(Fabric fabric, Runnable action) {
    this.fabric = fabric;
    this.action = action;
  }

  boolean isSet() {
    return due != NEVER;
  }

  void setIn(long nanos) {
    due = fabric.now() + nanos;
    if (due < scheduledAt) {
      long at = due;
      scheduledAt = at;
      fabric.schedule(nanos, () -> check(at));
    }
  }

  void cancel() {
    due = NEVER;
  }

  private void check(long at) {
    if (at != scheduledAt) {
      return;
    }
    scheduledAt = NEVER;
    long now = fabric.now();
    if (due <= now) {
      due = NEVER;
      action.run();
    } else if (isSet()) {
      setIn(due - now);
    }
  }
}
