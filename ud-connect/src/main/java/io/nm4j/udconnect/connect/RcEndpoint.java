package io.nm4j.udconnect.connect;

import io.nm4j.udconnect.datagram.ContextAddress;

/** A reliable queue pair, as the handshake sees it. Called by the engine. */
public interface RcEndpoint {
  QueuePairInfo info();

  /** Makes it ready to receive from and send to the peer's queue pair. */
  void connect(ContextAddress remote, QueuePairInfo info) throws RefusedException;

  /** The peer dialled, and both ends are now ready. */
  void accepted();

  /** The connector has forgotten this end, which must free its queue pair. */
  void dropped(String reason);

  /** In place of {@link #dropped}, where the peer has spent its retries on the connection. */
  default void timedOutAtPeer(String reason) {
    dropped(reason);
  }
}
