package io.nm4j.core.driver;

import java.lang.foreign.MemorySegment;

/**
 * The engine's end of a {@link Link}. A driver calls it from its poll, its timers or its descriptor
 * handlers. No method throws, and any may run the user's callbacks for as long as they take.
 */
public interface LinkListener {
  /** A dialled link can now carry packets. Comes before its first packet. */
  void connected();

  /** One whole packet, in memory that is valid only during this call. */
  void received(MemorySegment memory, long offset, int length);

  /** A claim that failed is worth trying again. */
  void writable();

  /** Whether the next packet should stay in the link until the next poll: it has no receive yet. */
  default boolean wantsPause() {
    return false;
  }

  /** The packets that {@link Link#hasBacklog} reported have all been delivered. */
  default void caughtUp() {}

  /**
   * The peer has closed or refused the link, as its process does when it dies. Comes once, after
   * every packet that arrived. The engine still calls {@link Link#close}.
   */
  void lost(String reason);

  /**
   * In place of {@link #lost}, where the path or a device failed and the peer may be alive.
   *
   * @param silentNanos how long it may have been since the path last worked
   */
  default void failed(String reason, long silentNanos) {
    lost(reason);
  }

  /** In place of {@link #connected}, where one end did not accept the other's credentials. */
  default void refused(String reason) {
    failed(reason, 0);
  }

  /**
   * The local port has gone down or the peer's device is late to answer, or that has ended. The
   * link itself may outlast it.
   */
  default void pathChanged(boolean up) {}
}
