package io.nm4j.srq;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.MemoryRegion;
import io.nm4j.verbs.ProtectionDomain;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.VerbsException;

/** Every buffer in one shared receive queue. Owned by the engine. */
final class SharedReceives extends ReceivePool {
  private final SharedReceiveQueue queue;
  private final Counter low;

  SharedReceives(Counters counters, Device device, ProtectionDomain domain, MemoryRegion region) {
    super(device, region);
    low = counters.counter("ibverbs.srq.low");
    queue = domain.createSharedReceiveQueue(buffers, 1);
    try {
      for (int buffer = 0; buffer < buffers; buffer++) {
        recycle(buffer, true);
      }
      repost();
    } catch (RuntimeException e) {
      queue.close();
      throw e;
    }
    armLimitEvent();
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
    armLimitEvent();
  }

  @Override
  public void close() {
    queue.close();
  }

  private void armLimitEvent() {
    try {
      queue.armLimit(1);
    } catch (VerbsException e) {
      // The event only feeds a counter, and some devices lack it.
    }
  }
}
