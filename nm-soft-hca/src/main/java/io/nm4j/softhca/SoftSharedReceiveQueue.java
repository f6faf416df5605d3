package io.nm4j.softhca;

import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.DeviceLimits;
import io.nm4j.verbs.ReceiveList;
import io.nm4j.verbs.SharedReceiveQueue;
import io.nm4j.verbs.VerbsException;

/** A shared receive queue and its limit event. */
final class SoftSharedReceiveQueue extends SoftResource implements SharedReceiveQueue {
  private static final String CREATE = "create a shared receive queue";

  final ReceiveQueue receives;
  private int limit;

  SoftSharedReceiveQueue(SoftDomain domain, int depth, int buffersEach) {
    super(domain.device, "a shared receive queue");
    DeviceLimits limits = adapter.limits;
    if (limits.sharedReceiveQueues() == 0) {
      throw adapter.error(VerbsException.EOPNOTSUPP, CREATE, "the device has none");
    }
    long existing = device.resources.stream().filter(getClass()::isInstance).count();
    adapter.require(CREATE, "their count", existing + 1, 1, limits.sharedReceiveQueues());
    adapter.require(CREATE, "its depth", depth, 1, limits.sharedReceiveQueueDepth());
    adapter.require(CREATE, "the buffer count", buffersEach, 0, limits.buffersPerRequest());
    lockQueue(Costs.queueBytes(depth, adapter.profile.costs().receiveEntryBytes()));
    receives = new ReceiveQueue(domain, depth, buffersEach);
  }

  @Override
  public int capacity() {
    return receives.slots.capacity;
  }

  @Override
  public void post(ReceiveList list) {
    ((SoftReceiveList) list).post(this, receives::add);
  }

  @Override
  public void armLimit(int requests) {
    synchronized (adapter) {
      checkOpen();
      adapter.require("arm a shared receive queue", "the limit", requests, 0, capacity());
      limit = requests;
    }
  }

  /** A queue pair has taken a request. */
  void taken() {
    if (receives.size() < limit) {
      limit = 0;
      device.raise(AsyncEvent.Type.SRQ_LIMIT_REACHED, this);
    }
  }
}
