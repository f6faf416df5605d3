package io.nm4j.softhca;

/**
 * The room in a work queue. As on mlx5, a slot comes back not when its request is done, but when a
 * completion that covers it is polled.
 */
final class Slots {
  final int capacity;
  private int taken;

  Slots(int capacity) {
    this.capacity = capacity;
  }

  boolean take() {
    if (taken == capacity) {
      return false;
    }
    taken++;
    return true;
  }

  void free(int count) {
    taken -= count;
  }
}
