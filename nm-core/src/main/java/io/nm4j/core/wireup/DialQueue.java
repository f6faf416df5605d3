package io.nm4j.core.wireup;

import io.nm4j.core.time.Timers;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * Begins one dial in each cycle of the engine. Making a queue pair takes a device about a
 * millisecond, so a thousand at once would leave answers unread and use up the last dials'
 * deadlines. No dial waits for another's peer. Owned by the engine.
 */
final class DialQueue {
  private final SequencedSet<Dialler> waiting = new LinkedHashSet<>();
  private final Timers.Timer nextCycle;

  DialQueue(Timers timers) {
    nextCycle = timers.timer(this::beginNext);
  }

  void add(Dialler dial) {
    waiting.add(dial);
    if (!nextCycle.isSet()) {
      beginNext();
    }
  }

  void remove(Dialler dial) {
    waiting.remove(dial);
  }

  private void beginNext() {
    if (!waiting.isEmpty()) {
      nextCycle.setIn(0);
      waiting.removeFirst().begin();
    }
  }
}
