package io.nm4j.verbs;

/**
 * Something that a device holds until it is closed. Close in this order: multicast attachments,
 * queue pairs, shared receive queues, completion queues, channels, address handles, regions,
 * protection domains, the device.
 */
public interface Resource extends AutoCloseable {
  /**
   * Frees it. A second call does nothing.
   *
   * @throws VerbsException with {@code EBUSY} if another resource uses it; it then stays open
   */
  @Override
  void close();
}
