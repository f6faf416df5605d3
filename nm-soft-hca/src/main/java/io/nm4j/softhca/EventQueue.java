package io.nm4j.softhca;

import java.util.ArrayDeque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A queue of events, with a descriptor that is readable while the queue is not empty. */
final class EventQueue<E> {
  private final ArrayDeque<E> events = new ArrayDeque<>(0);
  private final Fabric.EventFd eventFd;
  private boolean readable;

  EventQueue(Fabric fabric) {
    eventFd = fabric.newEventFd();
  }

  int descriptor() {
    return eventFd.descriptor();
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
    eventFd.close();
  }

  private void update() {
    if (readable == events.isEmpty()) {
      readable = !readable;
      eventFd.setReadable(readable);
    }
  }
}
