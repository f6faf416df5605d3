package io.nm4j.verbs;

/** A reusable list of receive requests, posted with one call. Bounded as a {@link SendList} is. */
public interface ReceiveList {
  /** Starts a request with no buffer. */
  ReceiveList add(long id);

  /** Appends a buffer to the newest request. The device borrows it until that completes. */
  ReceiveList buffer(long address, int length, int localKey);

  /** The number of requests. */
  int size();

  int capacity();

  void clear();
}
