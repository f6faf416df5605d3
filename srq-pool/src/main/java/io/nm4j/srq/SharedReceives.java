package io.nm4j.srq;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.VerbsException;

/** Every buffer in one shared receive queue. Owned by the engine. */
final class SharedReceives extends ReceivePool {
  private final SharedReceiveQueue queue;
  private final Counter low;

  SharedReceives(
      Counters counters, Device device, ProtectionDomain domain, int maxBuffers, Growth growth) {
    super(device, maxBuffers, growth);
    low = counters.counter("ibverbs.srq.low");
    queue = domain.createSharedReceiveQueue(maxBuffers, 1);
  }

  @Override
  public int share(QueuePair queuePair, int senders) {
    // Even a lone sender leaves room for one that has been idle.
    return buffers / (senders + 1);
  }

  @Override
  public SharedReceiveQueue sharedQueue() {
    return queue;
  }

  @Override
  public int nextDepth() {
    return 0;
  }

  @Override
  public void recycle(int buffer, boolean succeeded) {
    addToList(buffer);
    if (list.size() == list.capacity()) {
      queue.post(list);
    }
  }

  @Override
  public void repost() {
    if (list.size() > 0) {
      queue.post(list);
    }
  }

  @Override
  public void limitReached() {
    low.increment();
    grow();
    armLimitEvent();
  }

  @Override
  public void close() {
    queue.close();
  }

  @Override
  void added(int first, int end) {
    for (int buffer = first; buffer < end; buffer++) {
      recycle(buffer, true);
    }
    repost();
    armLimitEvent();
  }

  private void armLimitEvent() {
    try {
      queue.armLimit(Math.ceilDiv(buffers, 2));
    } catch (VerbsException e) {
      // Some devices lack the event. The pool then keeps its size, and credits share it out.
    }
  }
}
