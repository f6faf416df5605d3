package io.nm4j.udconnect.datagram;

/** Sends datagrams, which may be lost, repeated, delayed or reordered. Owned by the engine. */
public interface Datagrams {
  /** The size of every datagram, which is also the smallest MTU. */
  int BYTES = 256;

  ContextAddress address();

  /**
   * Sends a datagram, which nobody may change afterwards. One that cannot leave is lost like any
   * other.
   */
  void send(ContextAddress to, byte[] datagram);

  /**
   * Runs a task once the path to a peer is known, which may be at once, and never if it has none.
   */
  default void whenReachable(ContextAddress peer, Runnable task) {
    task.run();
  }
}
