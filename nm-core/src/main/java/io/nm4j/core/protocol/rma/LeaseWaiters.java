package io.nm4j.core.protocol.rma;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.function.LongPredicate;

/**
 * The operations that wait for a lease, by window, so that an answer wakes only its own. Owned by
 * the engine.
 */
final class LeaseWaiters {
  private final Map<Long, List<RmaRequest>> byWindow = new LinkedHashMap<>();
  private final SequencedSet<Long> unrequested = new LinkedHashSet<>();
  private int size;

  /**
   * Adds an operation.
   *
   * @param mayRequest false while a recalled lease on its window has not been given back
   */
  void add(RmaRequest request, boolean mayRequest) {
    long window = request.spec.window();
    List<RmaRequest> waiters = byWindow.computeIfAbsent(window, _ -> new ArrayList<>(1));
    if (waiters.isEmpty() && mayRequest) {
      unrequested.add(window);
    }
    waiters.add(request);
    size++;
  }

  /** Offers the oldest window that needs a lease to a function that says if it has asked. */
  void requestNext(LongPredicate request) {
    if (request.test(unrequested.getFirst())) {
      unrequested.removeFirst();
    }
  }

  boolean hasUnrequested() {
    return !unrequested.isEmpty();
  }

  List<RmaRequest> remove(long window) {
    unrequested.remove(window);
    List<RmaRequest> waiters = byWindow.remove(window);
    size -= waiters == null ? 0 : waiters.size();
    return waiters == null ? List.of() : waiters;
  }

  /** Removes and returns the operations that were cancelled or have failed. */
  List<RmaRequest> removeStopped() {
    List<RmaRequest> stopped = new ArrayList<>();
    byWindow.values().forEach(all -> all.removeIf(one -> one.isStopped() && stopped.add(one)));
    byWindow.values().removeIf(List::isEmpty);
    unrequested.retainAll(byWindow.keySet());
    size -= stopped.size();
    return stopped;
  }

  int size() {
    return size;
  }
}
