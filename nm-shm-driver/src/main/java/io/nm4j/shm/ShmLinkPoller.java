package io.nm4j.shm;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.time.Timers;
import io.nm4j.ffi.UnixMessage;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Polls a driver's links. A link that stays idle is parked: it asks its peer for a doorbell, and is
 * not polled until one arrives. Owned by the engine.
 */
final class ShmLinkPoller {
  /** Up to this many links are never parked, since polling them costs less than a doorbell. */
  private static final int ALWAYS_POLLED = 4;

  private static final int POLLS_PER_IDLE_CHECK = 1 << 14;

  final Counter doorbells;
  final Counter ringFull;
  final DriverHost host;

  /** Shared by all sockets, so that a link takes no direct memory. */
  final UnixMessage message = new UnixMessage(ControlSocket.FILE_BYTES);

  /** Outgoing connects that have neither failed nor become a link. */
  final Set<PendingShmLink> pending = new LinkedHashSet<>();

  private final Counter polledCount;
  private final Timers.Timer unmapTimer;
  private final List<ShmLink> open = new ArrayList<>();
  private final List<ShmLink> toUnmap = new ArrayList<>();

  /** Callbacks may append to it; it shrinks only between them. */
  private ShmLink[] polled = new ShmLink[ALWAYS_POLLED];

  private int count;
  private int pollsUntilIdleCheck = POLLS_PER_IDLE_CHECK;

  /** Whether a polled link may still be asking for a doorbell. */
  private boolean doorbellsRequested;

  ShmLinkPoller(DriverHost host) {
    this.host = host;
    unmapTimer = host.timers().timer(this::unmapEnded);
    doorbells = host.counters().counter("shm.doorbells");
    ringFull = host.counters().counter("shm.ring.full");
    polledCount = host.counters().counter("shm.links.polled");
  }

  int poll() {
    if (doorbellsRequested) {
      cancelDoorbell();
    }
    int work = 0;
    for (int i = 0; i < count; i++) {
      work += polled[i].poll();
    }
    if (--pollsUntilIdleCheck == 0) {
      parkIdleLinks();
    }
    return work;
  }

  /** Asks every peer for a doorbell, and says whether all links were still quiet after that. */
  boolean arm() {
    parkIdleLinks();
    doorbellsRequested = true;
    for (int i = 0; i < count; i++) {
      polled[i].requestDoorbell();
    }
    VarHandle.fullFence();
    for (int i = 0; i < count; i++) {
      if (!polled[i].isIdle()) {
        return false;
      }
    }
    return true;
  }

  int size() {
    return open.size() + pending.size();
  }

  void add(ShmLink link) {
    link.index = open.size();
    open.add(link);
    markActive(link);
  }

  /** Notes traffic on a link, and polls it from now on. */
  void markActive(ShmLink link) {
    link.active = true;
    if (!link.polled) {
      unpark(link);
    }
  }

  /** Unmaps an ended link from a timer, because a listener on the stack may be reading its ring. */
  void unmapLater(ShmLink link) {
    ShmLink last = open.removeLast();
    if (last != link) {
      open.set(link.index, last);
      last.index = link.index;
    }
    toUnmap.add(link);
    if (!unmapTimer.isSet()) {
      unmapTimer.setIn(0);
    }
  }

  /** Runs an action from a timer, for code that must not call a listener directly. */
  void defer(Runnable action) {
    host.timers().timer(action).setIn(0);
  }

  /** Tells every peer that its link has ended. Needs no heap. */
  void hangUp() {
    for (int i = 0; i < open.size(); i++) {
      open.get(i).hangUp();
    }
  }

  void close() {
    List.copyOf(pending).forEach(PendingShmLink::close);
    List.copyOf(open).forEach(ShmLink::close);
    unmapTimer.cancel();
    unmapEnded();
  }

  private void unpark(ShmLink link) {
    if (count == polled.length) {
      polled = Arrays.copyOf(polled, 2 * count);
    }
    polled[count++] = link;
    polledCount.set(count);
    link.polled = true;
    doorbellsRequested = true;
  }

  private void cancelDoorbell() {
    doorbellsRequested = false;
    for (int i = 0; i < count; i++) {
      polled[i].cancelDoorbell();
    }
  }

  private void parkIdleLinks() {
    pollsUntilIdleCheck = POLLS_PER_IDLE_CHECK;
    for (int i = count - 1; i >= 0; i--) {
      ShmLink link = polled[i];
      if (link.active) {
        link.active = false;
      } else if (count > ALWAYS_POLLED) {
        park(i);
      }
    }
  }

  private void park(int index) {
    ShmLink link = polled[index];
    link.requestDoorbell();
    VarHandle.fullFence();
    if (link.isIdle()) {
      remove(index);
    } else {
      link.cancelDoorbell();
    }
  }

  private void unmapEnded() {
    for (int i = count - 1; i >= 0; i--) {
      if (polled[i].hasEnded()) {
        remove(i);
      }
    }
    toUnmap.forEach(ShmLink::unmap);
    toUnmap.clear();
  }

  @SuppressWarnings("NullAway") // Slots from count on are never read.
  private void remove(int index) {
    polled[index].polled = false;
    polled[index] = polled[--count];
    polled[count] = null;
    polledCount.set(count);
  }
}
