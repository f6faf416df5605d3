package io.nm4j.core.driver;

import org.jspecify.annotations.Nullable;

/** One path to one peer, such as a pair of ports. Called only by the engine. */
public interface Route {
  /**
   * Starts to connect. The listener is not called before this returns. The engine keeps the
   * deadline, and closes a link that takes too long.
   *
   * <p>Each call returns a new link. When two peers dial each other at once, a driver may connect
   * their two links to each other instead of reporting two accepted ones.
   *
   * @throws UnusableException if the attempt fails at once
   */
  Link dial(LinkListener listener) throws UnusableException;

  /** The {@link Link#path} that its links would have now. Sends nothing. */
  default @Nullable NetworkPath path() {
    return null;
  }

  /** Names both ends, for the error that tells a user why this path did not work. */
  String description();
}
