package io.nm4j.softhca;

import io.nm4j.softhca.wire.Operation;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.Completions;
import io.nm4j.verbs.SendList;
import io.nm4j.verbs.Status;
import java.util.Arrays;

/**
 * The sending half of a queue pair: numbers requests and cuts them into packets. It starts a moment
 * after the post, and reads a buffer anew for each transmission, so memory that is reused too early
 * arrives changed.
 */
abstract sealed class Requester permits ReliableRequester, UnreliableRequester {
  final SoftQueuePair queuePair;
  final SendQueue sends;
  final int mtu;

  /** The sequence number that the next request gets. These never wrap; PSNs are their low bits. */
  private long unassigned;

  private boolean awake;

  Requester(SoftQueuePair queuePair) {
    this.queuePair = queuePair;
    sends = queuePair.sends;
    mtu = queuePair.mtu();
    unassigned = queuePair.get(Attribute.SQ_PSN);
  }

  /** Transmits what it can. Called only while the queue pair is sending. */
  abstract void pump();

  void posted(SendRequest request) {
    request.first = unassigned;
    unassigned += Math.max(1, Math.ceilDiv(request.length(), mtu));
    request.end = unassigned;
    pumpSoon();
  }

  final void pumpSoon() {
    if (!awake) {
      awake = true;
      queuePair.adapter.fabric.soon(this::wake);
    }
  }

  /** What the packet with this sequence number is, in a send or a write. */
  static Operation dataOperation(SendRequest request, long sequence) {
    return Operation.data(
        request.kind() == Completions.Kind.WRITE,
        sequence == request.first,
        sequence == request.end - 1,
        request.hasImmediate());
  }

  /** Fills in a packet of a send or a write. */
  final Status load(Packet packet, SendRequest request, long sequence) {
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

  private void wake() {
    awake = false;
    if (queuePair.isSending(this)) {
      pump();
    }
  }
}
