package io.nm4j.core.driver;

import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;

/**
 * The NIO channels that wake the engine, as {@link Descriptors} do. Keys are changed only through
 * these calls, because another thread may be waiting on their selector. Owned by the engine.
 */
public interface Channels {
  /**
   * Runs {@code onReady} on the engine for as long as a non-blocking channel is ready for one of
   * {@code operations}. It may also run when it is not.
   */
  SelectionKey watch(SelectableChannel channel, int operations, Runnable onReady)
      throws IOException;

  /** Changes what a key waits for. */
  void change(SelectionKey key, int operations);

  /** Stops watching a channel and leaves it open. It may be watched again, here or elsewhere. */
  void unwatch(SelectionKey key);

  /** Closes a key's channel. May be called twice. */
  void close(SelectionKey key);

  /**
   * Returns once the selector has let go of closed and unwatched channels. Only then is a closed
   * listener's port free. Costs a system call.
   */
  void removeCancelledKeys();

  /**
   * Runs the handlers of ready channels now, for a driver that cannot wait until the engine polls
   * them. Costs a system call. Not for use from a handler.
   *
   * @return how many ran
   */
  int poll();
}
