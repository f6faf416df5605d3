package io.nm4j.softhca;

import java.util.ArrayDeque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Events behind a descriptor that is readable while there are any. */
final class EventQueue<E> {
  private final ArrayDeque<E> events = new ArrayDeque<>(0);
  private final Fabric.Signal signal;
  private boolean readable;

  EventQueue(Fabric fabric) {
    signal = fabric.newSignal();
  }

  int descriptor() {
    return signal.descriptor();
  }

  void add(E event) {
    events.add(event);
    update();
  }

  @Nullable E poll() {
    E event = events.poll();
    update();
    return event;
  }

  void removeIf(Predicate<E> unwanted) {
    events.removeIf(unwanted);
    update();
  }

  void close() {
    signal.close();
  }

  private void update() {
    if (readable == events.isEmpty()) {
      readable = !readable;
      signal.setReadable(readable);
    }
  }
}
