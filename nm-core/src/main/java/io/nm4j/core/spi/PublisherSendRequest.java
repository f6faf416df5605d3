package io.nm4j.core.spi;

import org.jspecify.annotations.Nullable;

/**
 * A send of one message for each element of an {@link ElementSource}. These methods may come from
 * any thread, but from one at a time.
 */
public interface PublisherSendRequest<T> extends SendRequest {
  /** The source can be asked for elements from now on. */
  void ready();

  /** Takes the source's next element. */
  void accept(T element);

  /** The source has ended. Its elements are still sent, and then the send ends likewise. */
  void complete(@Nullable Throwable cause);
}
