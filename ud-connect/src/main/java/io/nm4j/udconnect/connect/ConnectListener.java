package io.nm4j.udconnect.connect;

/** Gets the result of a dial: once, and never before the dial returns. Called by the engine. */
public interface ConnectListener<E extends RcEndpoint> {
  /** Both ends are ready. If the dials crossed, this is not the end that the dial began with. */
  void connected(E end);

  void failed(String reason);

  /** In place of {@link #failed}, where another node has taken the dialled one's address. */
  default void peerGone(String reason) {
    failed(reason);
  }
}
