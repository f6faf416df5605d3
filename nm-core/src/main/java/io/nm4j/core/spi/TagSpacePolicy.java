package io.nm4j.core.spi;

import org.jspecify.annotations.Nullable;

/** The rules of a tag space. The engine calls these methods, which must not throw. */
public interface TagSpacePolicy {
  /** Accepts every send, and keeps every message until it is received. */
  TagSpacePolicy DEFAULT = new TagSpacePolicy() {};

  /** Called as a send starts. Returns why it must fail, or null if it may go. */
  default @Nullable Failure refuseSend(Endpoint to, long tag) {
    return null;
  }

  /** Whether no receive will ever be posted for a tag, so that its eager messages are dropped. */
  default boolean isObsolete(Endpoint from, int space, long tag) {
    return false;
  }

  /**
   * Whether a message must leave after the control frames, such as TAKEN, that are due when it is
   * sent.
   */
  default boolean followsControlFrames(int space, long tag) {
    return false;
  }
}
