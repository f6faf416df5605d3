package io.nm4j.udconnect.datagram;

/** Sends datagrams, which may be lost, repeated, delayed or reordered. Owned by the engine. */
public interface Datagrams {
  /** The size of every datagram, which is also the smallest MTU. */
  int BYTES = 256;

  ContextAddress address();

  /** Copies and sends a datagram. One that cannot leave is lost like any other. */
  void send(ContextAddress to, byte[] datagram);
}
