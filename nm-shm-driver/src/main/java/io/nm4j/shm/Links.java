package io.nm4j.shm;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.time.Timers;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * A driver's links, and which of them are worth polling. A link that stays idle is parked: it asks
 * its peer for a doorbell and costs nothing until that rings. Owned by the engine.
 */
final class Links {
  /** So few links cost less to poll than a doorbell does to answer, and are never parked. */
  private static final int ALWAYS_POLLED = 4;

  private static final int POLLS_PER_SWEEP = 1 << 14;

  final Counter doorbells;
  final Counter ringFull;
  final Timers timers;

  private final Counter polledLevel;
  private final Timers.Timer reaper;
  private final Set<ShmLink> open = new LinkedHashSet<>();
  private final List<ShmLink> retired = new ArrayList<>();

  /** Callbacks may append to it; it shrinks only between them. */
  private ShmLink[] polled = new ShmLink[ALWAYS_POLLED];

  private int count;
  private int pollsUntilSweep = POLLS_PER_SWEEP;

  /** Whether a polled link may still be asking for a doorbell. */
  private boolean drowsy;

  Links(Timers timers, Counters counters) {
    this.timers = timers;
    reaper = timers.timer(this::reap);
    doorbells = counters.counter("shm.doorbells");
    ringFull = counters.counter("shm.ring.full");
    polledLevel = counters.counter("shm.links.polled");
  }

  int poll() {
    if (drowsy) {
      wakeUp();
    }
    int work = 0;
    for (int i = 0; i < count; i++) {
      work += polled[i].poll();
    }
    if (--pollsUntilSweep == 0) {
      sweep();
    }
    return work;
  }

  /** Asks every peer for a doorbell, and says whether all links were still quiet after that. */
  boolean arm() {
    sweep();
    drowsy = true;
    for (int i = 0; i < count; i++) {
      polled[i].fallAsleep();
    }
    VarHandle.fullFence();
    for (int i = 0; i < count; i++) {
      if (!polled[i].isQuiet()) {
        return false;
      }
    }
    return true;
  }

  int size() {
    return open.size();
  }

  void add(ShmLink link) {
    open.add(link);
    touch(link);
  }

  /** Notes traffic on a link, and polls it from now on. */
  void touch(ShmLink link) {
    link.used = true;
    if (!link.polled) {
      unpark(link);
    }
  }

  /** Frees an ended link soon. Not now, as a callback below us may be reading its ring. */
  void retire(ShmLink link) {
    open.remove(link);
    retired.add(link);
    if (!reaper.isSet()) {
      reaper.setIn(0);
    }
  }

  /** Runs an action that may call a listener, for a caller that may not. */
  void later(Runnable action) {
    timers.timer(action).setIn(0);
  }

  void close() {
    List.copyOf(open).forEach(ShmLink::close);
    reaper.cancel();
    reap();
  }

  private void unpark(ShmLink link) {
    if (count == polled.length) {
      polled = Arrays.copyOf(polled, 2 * count);
    }
    polled[count++] = link;
    polledLevel.set(count);
    link.polled = true;
    drowsy = true;
  }

  private void wakeUp() {
    drowsy = false;
    for (int i = 0; i < count; i++) {
      polled[i].wakeUp();
    }
  }

  private void sweep() {
    pollsUntilSweep = POLLS_PER_SWEEP;
    for (int i = count - 1; i >= 0; i--) {
      ShmLink link = polled[i];
      if (link.used) {
        link.used = false;
      } else if (count > ALWAYS_POLLED) {
        park(i);
      }
    }
  }

  private void park(int index) {
    ShmLink link = polled[index];
    link.fallAsleep();
    VarHandle.fullFence();
    if (link.isQuiet()) {
      remove(index);
    } else {
      link.wakeUp();
    }
  }

  private void reap() {
    for (int i = count - 1; i >= 0; i--) {
      if (polled[i].hasEnded()) {
        remove(i);
      }
    }
    retired.forEach(ShmLink::unmap);
    retired.clear();
  }

  @SuppressWarnings("NullAway") // Slots from count on are never read.
  private void remove(int index) {
    polled[index].polled = false;
    polled[index] = polled[--count];
    polled[count] = null;
    polledLevel.set(count);
  }
}
