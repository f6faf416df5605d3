package io.nm4j.ibverbs;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Rdma;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.SendList;
import org.jspecify.annotations.Nullable;

/**
 * Every request that a connection posts goes through here, and is counted against its send queue,
 * the completion queue and the pool. Owned by the engine. Posting may throw {@code VerbsException}.
 *
 * <pre>
 *  ... finished | with the device | staged for a batch | ...
 *             head              posted                tail
 * </pre>
 *
 * <p>One slot is reserved for a control request, which is always signalled. So a queue that is full
 * of unsignalled packets can always ask for the completion that frees them.
 */
final class SendQueue {
  /** Completion entries that each queue has for itself: one packet, and the control request. */
  static final int RESERVED_CQ_ENTRIES = 2;

  private static final int SIGNAL_INTERVAL = 16;
  private static final int NO_BUFFER = -1;
  private static final int CONTROL = -2;

  private final QueuePair queuePair;
  private final SendPool pool;
  private final PacketCredits credits;
  private final long idPrefix;
  private final int maxPackets;
  private final int signalInterval;
  private final int inlineBytes;
  private final int mask;
  private final int[] buffers;

  /** Of the staged packets, oldest first. */
  private final int[] lengths = new int[SendPool.BATCH];

  /** Null until the first RDMA request, since most connections only send. */
  private Rdma.@Nullable Completion @Nullable [] completions;

  // Sequence numbers. They start just before overflow, so that any test exposes a wraparound bug.
  private int head = Integer.MAX_VALUE - 20;
  private int posted = head;
  private int tail = head;
  private int afterLastSignalled = head;

  /** Requests from head to tail, less the control request, plus the open claim. */
  private int packets;

  private int heldBuffers;
  private int unsignalledBuffers;
  private int claimed = NO_BUFFER;
  private @Nullable Opcode pendingControl;

  /** Takes a serial number, which tells its completions from those of an earlier queue pair. */
  SendQueue(QueuePair queuePair, SendPool pool, PacketCredits credits, int depth, int serial) {
    this.credits = credits;
    this.queuePair = queuePair;
    this.pool = pool;
    idPrefix = Long.MIN_VALUE | (long) serial << Integer.SIZE;
    maxPackets = depth - 1;
    signalInterval = Math.clamp(maxPackets / 2, 1, SIGNAL_INTERVAL);
    inlineBytes = queuePair.capacities().inlineBytes();
    mask = Integer.highestOneBit(2 * depth - 1) - 1;
    buffers = new int[mask + 1];
  }

  /** Whether a completion's id is that of a send. A receive's id is never negative. */
  static boolean isSend(long id) {
    return id < 0;
  }

  /** Claims a buffer. If it fails, a completion or a grant is to come, or the queue is empty. */
  boolean claim(BufferClaim claim) {
    if (!credits.maySend()) {
      pool.noCredit.increment();
      flush();
      return false;
    }
    if (!hasSpace()) {
      flush();
      if (!hasSpace()) {
        (pool.mayAcquire(heldBuffers) ? pool.queueFull : pool.poolEmpty).increment();
        if (!isEmpty() && !awaitsCompletion()) {
          postKeepalive();
        }
        return false;
      }
    }
    if (packets++ > 0) {
      pool.spareCqEntries--;
    }
    heldBuffers++;
    claimed = pool.acquire();
    pool.describe(claimed, claim);
    return true;
  }

  /** Sends the claimed buffer as a packet. */
  void send(int length, boolean more) {
    if (length > 0) {
      credits.packetSent();
    }
    if (length == 0) {
      cancelClaim();
    } else if (!more && posted == tail && length <= inlineBytes) {
      postInline(length);
    } else {
      buffers[tail & mask] = claimed;
      lengths[tail++ - posted] = length;
      claimed = NO_BUFFER;
    }
    if (!more || tail - posted == SendPool.BATCH) {
      flush();
    }
  }

  /** Ends the claim by posting an RDMA request. No packet may be staged. */
  void request(Rdma.Request request, Rdma.Completion completion) {
    if (completions == null) {
      completions = new Rdma.Completion[mask + 1];
    }
    Rdma.Registration local = request.local();
    int localKey = local == null ? pool.localKey(claimed) : local.localKey();
    int sequence = tail++;
    if (local != null) {
      release(claimed);
    }
    buffers[sequence & mask] = local == null ? claimed : NO_BUFFER;
    completions[sequence & mask] = completion;
    claimed = NO_BUFFER;
    posted = tail;
    afterLastSignalled = tail;
    Opcode opcode =
        switch (request.operation()) {
          case READ -> Opcode.READ;
          case WRITE -> Opcode.WRITE;
          case ADD -> Opcode.FETCH_AND_ADD;
          case SWAP -> Opcode.COMPARE_AND_SWAP;
        };
    pool.list
        .add(opcode, id(sequence), SendList.SIGNALLED)
        .buffer(request.localAddress(), request.length(), localKey)
        .remote(request.remoteAddress(), request.remoteKey());
    if (opcode == Opcode.FETCH_AND_ADD || opcode == Opcode.COMPARE_AND_SWAP) {
      pool.list.operands(request.operand(), request.swap());
    }
    queuePair.post(pool.list);
  }

  void cancelClaim() {
    if (claimed != NO_BUFFER) {
      finishPacket(claimed);
      claimed = NO_BUFFER;
    }
  }

  /** Posts a write of no bytes. No control request may be pending. */
  void postKeepalive() {
    pool.keepalives.increment();
    postControl(Opcode.WRITE);
  }

  /** Posts a send of no bytes that carries a grant. No control request may be pending. */
  void postGrant() {
    pool.grants.increment();
    postControl(Opcode.SEND_WITH_IMMEDIATE);
  }

  /** Posts a send of no bytes, which ends the link. No control request may be pending. */
  void postFin() {
    postControl(Opcode.SEND);
  }

  /** Posts the staged packets with one call. */
  void flush() {
    int first = posted;
    if (first == tail) {
      return;
    }
    while (posted != tail) {
      addToList(buffers[posted & mask], lengths[posted - first]);
    }
    queuePair.post(pool.list);
    pool.posts.increment();
    pool.sends.add(tail - first);
    for (int sequence = first; sequence != tail; sequence++) {
      if (lengths[sequence - first] <= inlineBytes) {
        pool.inlineSends.increment();
        release(buffers[sequence & mask]);
        buffers[sequence & mask] = NO_BUFFER;
      }
    }
  }

  /** Finishes a request and all before it. Returns false if it is not one that is pending here. */
  boolean completed(long id, boolean succeeded) {
    int sequence = (int) id;
    if (id != id(sequence) || Integer.compareUnsigned(sequence - head, posted - head) >= 0) {
      return false;
    }
    pool.completions.increment();
    finishUpTo(sequence + 1, succeeded);
    return true;
  }

  /** Frees all but the open claim, once the queue pair is destroyed. */
  void failPending() {
    posted = tail;
    finishUpTo(tail, false);
  }

  boolean isEmpty() {
    return head == tail;
  }

  boolean awaitsCompletion() {
    return afterLastSignalled - head > 0;
  }

  /** Whether it holds buffers that only a later signalled request can release. */
  boolean holdsUnsignalledBuffers() {
    return unsignalledBuffers > 0;
  }

  boolean controlPending() {
    return pendingControl != null;
  }

  /**
   * Whether a keepalive is all that is pending, so that no lack of buffers can be holding it up.
   */
  boolean onlyKeepalivePending() {
    return pendingControl == Opcode.WRITE && tail - head == 1;
  }

  /** A small packet with no batch around it, whose sender is likely to be waiting for an answer. */
  private void postInline(int length) {
    int buffer = claimed;
    claimed = NO_BUFFER;
    buffers[tail++ & mask] = NO_BUFFER;
    addToList(buffer, length);
    // Released first, so a post that throws cannot leak it. Nothing reuses it before the post.
    release(buffer);
    queuePair.post(pool.list);
    pool.posts.increment();
    pool.sends.increment();
    pool.inlineSends.increment();
  }

  /** Makes the request for the oldest staged packet. */
  private void addToList(int buffer, int length) {
    int sequence = posted++;
    int flags = length <= inlineBytes ? SendList.INLINE : 0;
    unsignalledBuffers += flags == 0 ? 1 : 0;
    if (posted - afterLastSignalled >= signalInterval
        || (posted == tail && pool.needsCompletion(unsignalledBuffers))) {
      flags |= SendList.SIGNALLED;
      afterLastSignalled = posted;
      unsignalledBuffers = 0;
    }
    if (credits.isGrantDue()) {
      pool.list.add(Opcode.SEND_WITH_IMMEDIATE, id(sequence), flags).immediate(credits.grant());
    } else {
      pool.list.add(Opcode.SEND, id(sequence), flags);
    }
    pool.list.buffer(pool.address(buffer), length, pool.localKey(buffer));
  }

  private boolean hasSpace() {
    return packets < maxPackets
        && (packets == 0 || pool.spareCqEntries > 0)
        && pool.mayAcquire(heldBuffers);
  }

  private void postControl(Opcode opcode) {
    flush();
    buffers[tail & mask] = CONTROL;
    pool.list.add(opcode, id(tail), SendList.SIGNALLED);
    if (opcode == Opcode.WRITE) {
      pool.list.remote(0, 0);
    } else if (opcode == Opcode.SEND_WITH_IMMEDIATE) {
      pool.list.immediate(credits.grant());
    }
    posted = ++tail;
    afterLastSignalled = tail;
    unsignalledBuffers = 0;
    pendingControl = opcode;
    queuePair.post(pool.list);
  }

  private void finishUpTo(int end, boolean succeeded) {
    for (; head != end; head++) {
      Rdma.Completion completion = completions == null ? null : completions[head & mask];
      if (completions != null && completion != null) {
        completions[head & mask] = null;
        completion.done(succeeded);
      }
      int buffer = buffers[head & mask];
      if (buffer == CONTROL) {
        pendingControl = null;
      } else {
        finishPacket(buffer);
      }
    }
  }

  private void finishPacket(int buffer) {
    if (--packets > 0) {
      pool.spareCqEntries++;
    }
    if (buffer != NO_BUFFER) {
      release(buffer);
    }
  }

  private void release(int buffer) {
    heldBuffers--;
    pool.release(buffer);
  }

  private long id(int sequence) {
    return idPrefix | Integer.toUnsignedLong(sequence);
  }
}
