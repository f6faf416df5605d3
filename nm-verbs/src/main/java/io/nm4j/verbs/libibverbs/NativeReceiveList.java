package io.nm4j.verbs.libibverbs;

import io.nm4j.verbs.ReceiveList;

/** A chain of {@code ibv_recv_wr}. */
final class NativeReceiveList extends RequestChain implements ReceiveList {
  NativeReceiveList(int capacity, int buffersEach) {
    super(Structs.RECV_WR, capacity, buffersEach);
  }

  @Override
  public ReceiveList add(long id) {
    start(id);
    return this;
  }

  @Override
  public ReceiveList buffer(long address, int length, int localKey) {
    append(address, length, localKey);
    return this;
  }
}
