package io.nm4j.softhca;

import io.nm4j.verbs.VerbsException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Posted receives: those of one queue pair, or of a shared receive queue. */
final class ReceiveQueue {
  /** The domain whose keys the requests must use. */
  final SoftDomain domain;

  final Slots slots;
  private final int buffersEach;
  private final ArrayDeque<Request> requests = new ArrayDeque<>(0);

  ReceiveQueue(SoftDomain domain, int depth, int buffersEach) {
    this.domain = domain;
    this.slots = new Slots(depth);
    this.buffersEach = buffersEach;
  }

  int size() {
    return requests.size();
  }

  void add(Request request) {
    Adapter adapter = domain.adapter;
    adapter.require("post a receive", "its buffer count", request.bufferCount(), 0, buffersEach);
    if (!slots.take()) {
      adapter.port.count(PortCounter.QUEUE_FULL);
      throw adapter.refusal(
          VerbsException.ENOMEM,
          "post a receive",
          "all %d slots are taken; polling a completion frees one".formatted(slots.capacity));
    }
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
