package io.nm4j.core.spi;

/** What a publisher send asks of its source. The engine calls these methods. */
public interface ElementSource<T> extends Completion {
  void requestElements(int count);

  /** No more elements are wanted. Any thread, and perhaps twice. */
  void cancelElements();

  /** Gives back an element that was accepted and will not be sent. Any thread; never throws. */
  void discard(T element);

  /** The length of an element's message. */
  int size(T element);

  /** Writes an eager message into an array. */
  void encode(T element, byte[] target, int offset, int size);

  /** A rendezvous message, at the start of an array that stays unchanged until it is sent. */
  byte[] encode(T element, int size);
}
