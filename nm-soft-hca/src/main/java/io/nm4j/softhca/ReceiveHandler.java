package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.RoutingHeader;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import org.jspecify.annotations.Nullable;

/** Takes a queue pair's posted receives one at a time, fills each from packets and completes it. */
final class ReceiveHandler {
  private final SoftQueuePair queuePair;
  private final SoftCompletionQueue completions;
  private final ReceiveQueue queue;
  private final @Nullable SoftSharedReceiveQueue shared;

  /** Taken from the queue, and not yet completed. */
  private @Nullable Request current;

  ReceiveHandler(
      SoftQueuePair queuePair,
      SoftCompletionQueue completions,
      @Nullable SoftSharedReceiveQueue shared) {
    this.queuePair = queuePair;
    this.completions = completions;
    this.shared = shared;
    QueuePair.Capacities sizes = queuePair.capacities();
    queue =
        shared != null
            ? shared.receives
            : new ReceiveQueue(queuePair.domain, sizes.receiveDepth(), sizes.receiveBuffers());
  }

  boolean isShared() {
    return shared != null;
  }

  void add(Request request) {
    queue.add(request);
  }

  /** The receive that the present message goes to, or null if none is posted. */
  @Nullable Request claim() {
    if (current == null) {
      current = queue.poll();
      if (current == null) {
        queuePair.adapter.port.count(PortCounter.OUT_OF_BUFFER);
      } else if (shared != null) {
        shared.taken();
      }
    }
    return current;
  }

  /** Places part of a message. On failure the receive is completed with the status returned. */
  Status place(Request receive, long offset, byte[] bytes) {
    Status status = Status.SUCCESS;
    if (offset + bytes.length > receive.length()) {
      status = Status.LOCAL_LENGTH_ERROR;
    } else if (!receive.scatter(queue.domain, offset, bytes)) {
      status = Status.LOCAL_PROTECTION_ERROR;
    }
    if (status != Status.SUCCESS) {
      completions.add(finish(receive, status));
    }
    return status;
  }

  /** Completes a receive with a message of {@code length} bytes that ended in {@code last}. */
  void complete(Request receive, Packet last, long length) {
    Completion entry = finish(receive, Status.SUCCESS);
    entry.kind =
        last.operation.isWrite() ? Completions.Kind.RECEIVE_WRITE : Completions.Kind.RECEIVE;
    entry.length = (int) length;
    entry.solicited = last.solicited;
    if (last.operation.hasImmediate()) {
      entry.hasImmediate = true;
      entry.immediate = last.immediate;
    }
    if (last.service == QueuePair.Type.UD) {
      entry.hasGrh = last.route.global();
      entry.sourceQueuePair = last.sourceQueuePair;
      entry.sourceLid = last.route.sourceLid();
    }
    completions.add(entry);
  }

  void receiveDatagram(Packet datagram) {
    Request receive = claim();
    if (receive != null
        && place(receive, Completions.GRH_BYTES, datagram.payload) == Status.SUCCESS
        && place(receive, 0, RoutingHeader.of(datagram, queuePair.adapter.garbage))
            == Status.SUCCESS) {
      complete(receive, datagram, Completions.GRH_BYTES + (long) datagram.payload.length);
    }
  }

  /** Completes the queue pair's own receives, and a shared one that it had begun to fill. */
  void flush() {
    if (current != null) {
      completions.add(finish(current, Status.FLUSHED));
    }
    for (Request receive; shared == null && (receive = queue.poll()) != null; ) {
      completions.add(finish(receive, Status.FLUSHED));
    }
  }

  /** Drops what {@link #flush} would report. A shared receive that was begun is never completed. */
  void clear() {
    if (current != null) {
      current = null;
      queue.slots.free(1);
    }
    if (shared == null) {
      queue.clear();
    }
  }

  private Completion finish(Request receive, Status status) {
    current = null;
    return new Completion(queuePair, queue.slots, 1, receive.id, status);
  }
}
