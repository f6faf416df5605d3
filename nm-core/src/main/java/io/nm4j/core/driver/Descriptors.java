package io.nm4j.core.driver;

import java.io.IOException;

/**
 * The file descriptors that wake the engine. A busy engine polls them every few tens of
 * microseconds. Owned by the engine.
 */
public interface Descriptors {
  /**
   * Runs {@code onReadable} on the engine for as long as {@code fd} is readable or hung up. It may
   * also run when it is neither.
   */
  void watch(int fd, Runnable onReadable);

  /** Stops watching. Call it before closing the descriptor. */
  void unwatch(int fd);

  /** The same service for NIO channels, which hide their descriptors. A simulation has none. */
  default Channels channels() throws IOException {
    throw new IOException("this engine cannot watch NIO channels");
  }
}
