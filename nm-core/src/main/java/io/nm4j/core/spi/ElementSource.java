package io.nm4j.core.spi;

import org.jspecify.annotations.Nullable;

/** What a publisher send asks of its source. The engine calls these methods. */
public interface ElementSource<T> extends Completion {
  void requestElements(int count);

  /** No more elements are wanted. Any thread, and perhaps twice. */
  void cancelElements();

  /** Gives back an element that was accepted and will not be sent. Any thread; never throws. */
  void discard(T element);

  /** The length of an element's message. */
  int size(T element);

  /** Writes a message into an array. */
  void encode(T element, byte[] target, int offset, int size);

  /** The element itself if it is its own message, and so needs no encoding. */
  byte @Nullable [] asArray(T element);
}
