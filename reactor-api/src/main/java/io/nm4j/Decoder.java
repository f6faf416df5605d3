package io.nm4j;

/**
 * Makes a value from a message where it lies, with no copy. It runs on the progress thread and must
 * not block.
 *
 * @param <T> the value
 */
@FunctionalInterface
public interface Decoder<T> {
  /**
   * Reads one message. If this throws or returns null, the message is consumed and only this
   * subscriber fails.
   *
   * @param message valid until this returns
   */
  T decode(MessageView message);
}
