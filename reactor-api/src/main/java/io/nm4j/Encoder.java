package io.nm4j;

/**
 * Writes a value as a message, with no array of its own. It runs on the progress thread and must
 * not block. If it throws, that send fails and no part of the message arrives.
 *
 * @param <T> the value
 */
public interface Encoder<T> {
  /** The length of the value's message, in bytes. */
  int size(T value);

  /**
   * Fills the message. Bytes that are left alone arrive as zeros.
   *
   * @param message {@link #size} bytes long, and valid until this returns
   */
  void encode(T value, WritableView message);
}
