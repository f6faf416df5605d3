package io.nm4j.softhca;

import io.nm4j.softhca.wire.Operation;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.Psn;
import io.nm4j.softhca.wire.Syndrome;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Opcode;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Sends on RC, by go-back-N.
 *
 * <pre>
 *   ... complete | in flight | to be sent again | never sent ...
 *              acked        next             highest
 * </pre>
 *
 * <p>On a fabric with no flow control, a window that halves on loss replaces it, and a long read is
 * requested in chunks.
 */
final class ReliableRequester extends Requester {
  private static final int ACK_EVERY = 4;
  private static final int MAX_WINDOW = 32;

  /** More than a 400 Gb/s link carries in a round trip of 20 µs. */
  private static final int LOSSLESS_WINDOW = 256;

  private static final long TIMEOUT_UNIT_NANOS = 4096;
  private static final int RNR_RETRY_INFINITE = 7;

  private final SoftPort port;
  private final LazyTimer timer;
  private final LazyTimer earlyResend;

  /** A timer of its own: each short wait would otherwise leave a long one behind on the fabric. */
  private final LazyTimer rnrWait;

  /** Where each read and atomic operation in flight ends. */
  private final ArrayDeque<Long> pendingReads = new ArrayDeque<>(0);

  private long acked;
  private long next;
  private long highest;

  /** The request that {@link #next} falls in. */
  private @Nullable SendRequest cursor;

  private final int maxWindow;
  private int window;

  // These describe the wait for the oldest packet, and start afresh when it is acknowledged.
  private int retries;
  private int rnrRetries;
  private long earlyResendNanos;
  private boolean rewound;

  ReliableRequester(SoftQueuePair queuePair) {
    super(queuePair);
    port = queuePair.adapter.port;
    timer = new LazyTimer(queuePair.adapter.fabric, this::onTimeout);
    rnrWait = new LazyTimer(queuePair.adapter.fabric, this::resume);
    earlyResend = new LazyTimer(queuePair.adapter.fabric, this::resendEarly);
    maxWindow = queuePair.adapter.fabric.isLossless() ? LOSSLESS_WINDOW : MAX_WINDOW;
    window = maxWindow;
    acked = queuePair.get(Attribute.SQ_PSN);
    next = acked;
    highest = acked;
  }

  @Override
  void posted(SendRequest request) {
    super.posted(request);
    cursor = cursor == null ? request : cursor;
  }

  @Override
  void transmitPending() {
    while (cursor != null && mayStart(cursor)) {
      SendRequest request = cursor;
      Status status = request.isReadOrAtomic() ? sendReadOrAtomic(request) : sendData(request);
      if (status != Status.SUCCESS) {
        // Completions keep their order, so the fault is reported once it is the oldest.
        if (request.equals(sends.oldest())) {
          fail(status);
          return;
        }
        break;
      }
      highest = Math.max(highest, next);
      cursor = next == request.end ? request.next : request;
    }
    int timeout = queuePair.get(Attribute.TIMEOUT);
    if (acked < highest && timeout != 0 && !timer.isSet()) {
      timer.setIn(TIMEOUT_UNIT_NANOS << timeout);
      earlyResendNanos = queuePair.adapter.fabric.earlyResendNanos();
      if (earlyResendNanos > 0) {
        earlyResend.setIn(earlyResendNanos);
      }
    }
  }

  void receive(Packet response) {
    long sequence = acked + Psn.distance(Psn.of(acked), response.psn);
    if (sequence < acked || sequence >= highest) {
      return;
    }
    boolean ackOrNak = response.operation == Operation.ACKNOWLEDGE;
    boolean ack = ackOrNak && Syndrome.isAck(response.syndrome);
    // Any response, even a NAK, acknowledges all the packets before its own.
    if (!acknowledge(ack ? sequence + 1 : sequence)) {
      onLoss();
    } else if (!ackOrNak) {
      onResponseData(response);
    } else if (!ack) {
      onNak(response.syndrome);
    }
    if (queuePair.isSending(this)) {
      transmitPending();
    }
  }

  private boolean mayStart(SendRequest request) {
    return !rnrWait.isSet()
        && next - acked < window
        && (!request.isReadOrAtomic()
            || pendingReads.size() < queuePair.get(Attribute.MAX_QP_RD_ATOMIC))
        && (!request.has(SendList.FENCE) || next > request.first || pendingReads.isEmpty());
  }

  private Status sendData(SendRequest request) {
    Packet packet = queuePair.packet(dataOperation(request, next), Psn.of(next));
    packet.ackRequested = packet.operation.isLast() || next % ACK_EVERY == 0;
    Status status = fillPacket(packet, request, next);
    if (status == Status.SUCCESS) {
      transmit(packet, next + 1);
    }
    return status;
  }

  private Status sendReadOrAtomic(SendRequest request) {
    if (request.length() > Profile.MAX_MESSAGE_BYTES) {
      return Status.LOCAL_LENGTH_ERROR;
    }
    // Chunks have fixed ends, so a repeated request never reaches past the original one.
    long index = next - request.first;
    int chunk = maxWindow / 2;
    long end = Math.min(request.end, next + chunk - index % chunk);
    boolean swaps = request.opcode == Opcode.COMPARE_AND_SWAP;
    Operation atomic = swaps ? Operation.COMPARE_AND_SWAP : Operation.FETCH_AND_ADD;
    Packet packet =
        queuePair.packet(request.isAtomic() ? atomic : Operation.READ_REQUEST, Psn.of(next));
    packet.ackRequested = true;
    packet.address = request.remoteAddress + index * mtu;
    packet.remoteKey = request.remoteKey;
    packet.length = (int) Math.min((end - next) * mtu, request.length() - index * mtu);
    packet.swapOrAdd = swaps ? request.swap : request.operand;
    packet.compare = swaps ? request.operand : 0;
    pendingReads.add(end);
    transmit(packet, end);
    return Status.SUCCESS;
  }

  private void transmit(Packet packet, long end) {
    if (next < highest) {
      port.count(PortCounter.RETRANSMITTED_PACKETS);
    }
    next = end;
    queuePair.transmit(packet);
  }

  /** Completes everything before {@code end}. False if a read or atomic response is missing. */
  private boolean acknowledge(long end) {
    while (acked < end) {
      SendRequest request = sends.oldest();
      if (request == null || request.isReadOrAtomic()) {
        return false;
      }
      advance(request, Math.min(end, request.end));
    }
    return true;
  }

  private void advance(SendRequest oldest, long to) {
    acked = to;
    if (to == oldest.end) {
      sends.complete(Status.SUCCESS);
    }
    if (next <= acked) {
      next = acked;
      cursor = sends.oldest();
    }
    while (!pendingReads.isEmpty() && pendingReads.element() <= acked) {
      pendingReads.remove();
    }
    window = Math.min(maxWindow, window + 1);
    retries = 0;
    rnrRetries = 0;
    rewound = false;
    stopTimers();
  }

  /** Stores the read or atomic response to the oldest packet. */
  private void onResponseData(Packet response) {
    SendRequest request = sends.oldest();
    if (request == null) {
      return;
    }
    boolean atomic = response.operation == Operation.ATOMIC_ACKNOWLEDGE;
    byte[] data =
        atomic
            ? ByteBuffer.allocate(8)
                .order(ByteOrder.nativeOrder())
                .putLong(response.original)
                .array()
            : response.payload;
    long offset = (acked - request.first) * mtu;
    if (!request.isReadOrAtomic()
        || atomic != request.isAtomic()
        || data.length != Math.min(mtu, request.length() - offset)) {
      fail(Status.BAD_RESPONSE);
    } else if (request.scatter(queuePair.domain, offset, data)) {
      advance(request, acked + 1);
    } else {
      fail(Status.LOCAL_PROTECTION_ERROR);
    }
  }

  private void onNak(int syndrome) {
    switch (syndrome) {
      case Syndrome.SEQUENCE_ERROR -> onLoss();
      case Syndrome.INVALID_REQUEST -> fail(Status.REMOTE_INVALID_REQUEST);
      case Syndrome.ACCESS_ERROR -> fail(Status.REMOTE_ACCESS_ERROR);
      case Syndrome.OPERATION_ERROR -> fail(Status.REMOTE_OPERATION_ERROR);
      default -> {
        if (Syndrome.isNotReady(syndrome) && !rnrWait.isSet()) {
          onRnrNak(Syndrome.notReadyNanos(syndrome));
        }
      }
    }
  }

  private void onRnrNak(long nanos) {
    port.count(PortCounter.RNR_NAKS_RECEIVED);
    int allowed = queuePair.get(Attribute.RNR_RETRY);
    if (allowed != RNR_RETRY_INFINITE && rnrRetries++ == allowed) {
      fail(Status.RNR_RETRY_EXCEEDED);
      return;
    }
    retries = 0;
    stopTimers();
    rewind();
    rnrWait.setIn(nanos);
  }

  /** Every packet after a lost one reveals the loss; only the first triggers a retry. */
  private void onLoss() {
    if (!rewound) {
      retry();
    }
  }

  private void onTimeout() {
    if (queuePair.isSending(this)) {
      port.count(PortCounter.ACK_TIMEOUTS);
      retry();
      resume();
    }
  }

  private void resume() {
    if (queuePair.isSending(this)) {
      transmitPending();
    }
  }

  /** Leaves the acknowledgement timer running, so a dead peer is detected at the usual time. */
  private void resendEarly() {
    if (queuePair.isSending(this)) {
      earlyResendNanos *= 2;
      earlyResend.setIn(earlyResendNanos);
      rewind();
      transmitPending();
    }
  }

  private void retry() {
    if (retries++ == queuePair.get(Attribute.RETRY_CNT)) {
      fail(Status.RETRY_EXCEEDED);
    } else {
      stopTimers();
      rewind();
    }
  }

  private void rewind() {
    next = acked;
    cursor = sends.oldest();
    pendingReads.clear();
    window = Math.max(ACK_EVERY, window / 2);
    rewound = true;
  }

  private void stopTimers() {
    timer.cancel();
    rnrWait.cancel();
    earlyResend.cancel();
  }

  private void fail(Status status) {
    stopTimers();
    sends.complete(status);
    queuePair.enterError();
  }
}
