package io.nm4j.core.spi;

/** What a receive does with its messages. The engine calls these methods, which must not throw. */
public interface ReceiveHandler {
  /**
   * Offers a message, for one unit of demand.
   *
   * @return whether it was consumed; if not it stays queued, and the receive must be over
   */
  boolean take(IncomingMessage message);

  /** No message will come. Called once at most, and never after a withdraw or a settle. */
  void end(Failure why);

  /** The receive has entered the matcher's tables. */
  default void posted() {}

  /** The receive has left those tables, for whatever reason. */
  default void unposted() {}

  /** Whether it runs no user code, so that a thread which has borrowed the engine may call it. */
  default boolean runsOnAnyThread() {
    return false;
  }

  /** Whether it serves nm4j itself, so that no user waits for it. */
  default boolean isInternal() {
    return false;
  }

  /** Whether {@link #take} reads only the tag, source and length, and never consumes. */
  default boolean isProbe() {
    return false;
  }

  /** Whether {@link #take} keeps {@link IncomingMessage#bytes}, and does not read in place. */
  default boolean keepsBytes() {
    return true;
  }
}
