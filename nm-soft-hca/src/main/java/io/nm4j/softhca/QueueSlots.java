package io.nm4j.softhca;

import io.nm4j.verbs.VerbsException;

/**
 * Counts a work queue's used slots. As on mlx5, a slot is freed not when its request is done, but
 * when a completion that covers it is polled.
 */
final class QueueSlots {
  final int capacity;
  private int taken;

  QueueSlots(int capacity) {
    this.capacity = capacity;
  }

  /** Takes a slot for the action {@code what}, or throws ENOMEM with the remedy. */
  void take(Adapter adapter, String what, String remedy) {
    if (taken == capacity) {
      adapter.port.count(PortCounter.QUEUE_FULL);
      String why = "all %d slots are taken; %s".formatted(capacity, remedy);
      throw adapter.error(VerbsException.ENOMEM, what, why);
    }
    taken++;
  }

  void free(int count) {
    taken -= count;
  }
}
