package io.nm4j.softhca;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Posted receives: those of one queue pair, or of a shared receive queue. */
final class ReceiveQueue {
  /** The domain whose keys the requests must use. */
  final SoftDomain domain;

  final QueueSlots slots;
  private final int buffersEach;
  private final ArrayDeque<Request> requests = new ArrayDeque<>(0);

  ReceiveQueue(SoftDomain domain, int depth, int buffersEach) {
    this.domain = domain;
    this.slots = new QueueSlots(depth);
    this.buffersEach = buffersEach;
  }

  int size() {
    return requests.size();
  }

  void add(Request request) {
    Adapter adapter = domain.adapter;
    adapter.require("post a receive", "its buffer count", request.bufferCount(), 0, buffersEach);
    slots.take(adapter, "post a receive", "polling a completion frees one");
    requests.add(request);
  }

  @Nullable Request poll() {
    return requests.poll();
  }

  void clear() {
    slots.free(requests.size());
    requests.clear();
  }
}
