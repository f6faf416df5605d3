package io.nm4j.softhca;

import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import io.nm4j.verbs.VerbsException;
import org.jspecify.annotations.Nullable;

/** The send requests that are not yet complete, oldest first, and the rules for posting them. */
final class SendQueue {
  private static final String POST = "post a send";

  private final SoftQueuePair queuePair;
  private final Adapter adapter;
  private final SoftCompletionQueue completions;
  private QueueSlots slots;
  private @Nullable SendRequest oldest;
  private @Nullable SendRequest newest;

  /** Requests that are done, and whose slots are freed by polling the next completion. */
  private int unreported;

  SendQueue(SoftQueuePair queuePair, SoftCompletionQueue completions) {
    this.queuePair = queuePair;
    this.adapter = queuePair.adapter;
    this.completions = completions;
    slots = new QueueSlots(queuePair.capacities().sendDepth());
  }

  @Nullable SendRequest oldest() {
    return oldest;
  }

  void add(SendRequest request) {
    check(request);
    slots.take(adapter, POST, "only polling a send's completion frees them");
    if (request.has(SendList.INLINE)) {
      request.inlineBytes = request.snapshot();
    }
    if (newest == null) {
      oldest = request;
    } else {
      newest.next = request;
    }
    newest = request;
  }

  /** Ends the oldest request. */
  void complete(Status status) {
    SendRequest request = oldest;
    if (request == null) {
      return;
    }
    oldest = request.next;
    newest = oldest == null ? null : newest;
    unreported++;
    if (request.isSignalled() || status != Status.SUCCESS) {
      Completion entry = new Completion(queuePair, slots, unreported, request.id, status);
      unreported = 0;
      if (status == Status.SUCCESS) {
        entry.kind = request.kind();
        entry.length = request.isReadOrAtomic() ? (int) request.length() : entry.length;
      }
      completions.add(entry);
    }
  }

  void flush() {
    while (oldest != null) {
      complete(Status.FLUSHED);
    }
  }

  void clear() {
    oldest = null;
    newest = null;
    unreported = 0;
    slots = new QueueSlots(slots.capacity);
  }

  private void check(SendRequest request) {
    QueuePair.Capacities sizes = queuePair.capacities();
    boolean inline = request.has(SendList.INLINE);
    adapter.require(POST, "its buffer count", request.bufferCount(), 0, sizes.sendBuffers());
    if (inline) {
      adapter.require(POST, "its inline size", request.length(), 0, sizes.inlineBytes());
    }
    if (request.isAtomic()) {
      adapter.require(POST, "an atomic's buffer size", request.length(), Long.BYTES, Long.BYTES);
    }
    boolean supported =
        switch (queuePair.type) {
          case RC -> true;
          case UC -> !request.isReadOrAtomic();
          case UD -> request.kind() == Completions.Kind.SEND;
        };
    if (!supported) {
      throw invalid(queuePair.type + " has no " + request.opcode);
    } else if (request.isReadOrAtomic() && inline) {
      throw invalid(request.opcode + " cannot be inline");
    } else if (request.isReadOrAtomic() && queuePair.get(Attribute.MAX_QP_RD_ATOMIC) == 0) {
      throw invalid(request.opcode + " needs MAX_QP_RD_ATOMIC above 0");
    } else if (queuePair.type == QueuePair.Type.UD && request.destination == null) {
      throw invalid("a datagram has no destination");
    }
  }

  private VerbsException invalid(String why) {
    return adapter.error(VerbsException.EINVAL, POST, why);
  }
}
