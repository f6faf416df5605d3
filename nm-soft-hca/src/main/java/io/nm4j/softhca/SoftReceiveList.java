package io.nm4j.softhca;

import io.nm4j.verbs.ReceiveList;

/** A list of receive requests. */
final class SoftReceiveList extends RequestList<Request> implements ReceiveList {
  SoftReceiveList(int capacity, int buffersEach) {
    super(capacity, buffersEach);
  }

  @Override
  public ReceiveList add(long id) {
    start(new Request(id));
    return this;
  }

  @Override
  public ReceiveList buffer(long address, int length, int localKey) {
    append(address, length, localKey);
    return this;
  }
}
