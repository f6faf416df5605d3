package io.nm4j.softhca;

/**
 * A timer that is cheap to move later, as an acknowledgement timer is with every packet: the
 * fabric's task stays where it is, and sets another if it turns out to be early.
 */
final class Deadline {
  private static final long NEVER = Long.MAX_VALUE;

  private final Fabric fabric;
  private final Runnable action;
  private long due = NEVER;
  private long checkedAt = NEVER;

  Deadline(Fabric fabric, Runnable action) {
    this.fabric = fabric;
    this.action = action;
  }

  boolean isSet() {
    return due != NEVER;
  }

  void setIn(long nanos) {
    due = fabric.now() + nanos;
    if (due < checkedAt) {
      long at = due;
      checkedAt = at;
      fabric.schedule(nanos, () -> check(at));
    }
  }

  void cancel() {
    due = NEVER;
  }

  private void check(long at) {
    if (at != checkedAt) {
      return;
    }
    checkedAt = NEVER;
    long now = fabric.now();
    if (due <= now) {
      due = NEVER;
      action.run();
    } else if (isSet()) {
      setIn(due - now);
    }
  }
}
