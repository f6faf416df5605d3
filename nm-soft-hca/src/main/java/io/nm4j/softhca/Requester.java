package io.nm4j.softhca;

import io.nm4j.softhca.wire.Operation;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import java.util.Arrays;

/**
 * The sending half of a queue pair: numbers requests and segments them into packets. It starts
 * shortly after the post, and reads a buffer anew for each transmission, so memory that is reused
 * too early arrives changed.
 */
abstract sealed class Requester permits ReliableRequester, UnreliableRequester {
  final SoftQueuePair queuePair;
  final SendQueue sends;
  final int mtu;

  /** The sequence number that the next request gets. These never wrap; PSNs are their low bits. */
  private long nextSequence;

  private boolean scheduled;

  Requester(SoftQueuePair queuePair) {
    this.queuePair = queuePair;
    sends = queuePair.sends;
    mtu = queuePair.mtu();
    nextSequence = queuePair.get(Attribute.SQ_PSN);
  }

  /** Transmits what it can. Called only while the queue pair is sending. */
  abstract void transmitPending();

  void posted(SendRequest request) {
    request.first = nextSequence;
    nextSequence += Math.max(1, Math.ceilDiv(request.length(), mtu));
    request.end = nextSequence;
    scheduleTransmit();
  }

  final void scheduleTransmit() {
    if (!scheduled) {
      scheduled = true;
      queuePair.adapter.fabric.defer(this::runScheduled);
    }
  }

  /** The operation of the packet with this sequence number, in a send or a write. */
  static Operation dataOperation(SendRequest request, long sequence) {
    return Operation.data(
        request.kind() == Completions.Kind.WRITE,
        sequence == request.first,
        sequence == request.end - 1,
        request.hasImmediate());
  }

  /** Fills in a packet of a send or a write. */
  final Status fillPacket(Packet packet, SendRequest request, long sequence) {
    long offset = (sequence - request.first) * mtu;
    int length = (int) Math.min(mtu, request.length() - offset);
    packet.solicited = request.has(SendList.SOLICITED) && packet.operation.isLast();
    packet.immediate = request.immediate;
    packet.address = request.remoteAddress;
    packet.remoteKey = request.remoteKey;
    packet.length = (int) request.length();
    if (request.length() > Profile.MAX_MESSAGE_BYTES) {
      return Status.LOCAL_LENGTH_ERROR;
    } else if (request.inlineBytes != null) {
      packet.payload = Arrays.copyOfRange(request.inlineBytes, (int) offset, (int) offset + length);
      return Status.SUCCESS;
    }
    packet.payload = new byte[length];
    return request.gather(queuePair.domain, offset, packet.payload)
        ? Status.SUCCESS
        : Status.LOCAL_PROTECTION_ERROR;
  }

  private void runScheduled() {
    scheduled = false;
    if (queuePair.isSending(this)) {
      transmitPending();
    }
  }
}
