package io.nm4j.softhca;

import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.Psn;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;

/** Sends on UC and UD, where a request is complete once its last packet has left. */
final class UnreliableRequester extends Requester {
  /** The most packets that one task sends, so that other tasks are not starved. */
  private static final int BURST = 16;

  private long next;

  UnreliableRequester(SoftQueuePair queuePair) {
    super(queuePair);
  }

  @Override
  void transmitPending() {
    for (int sent = 0; sent < BURST; sent++) {
      SendRequest request = sends.oldest();
      if (request == null || !queuePair.isSending(this)) {
        return;
      }
      next = Math.max(next, request.first);
      Status status = queuePair.type == QueuePair.Type.UD ? datagram(request) : segment(request);
      if (status != Status.SUCCESS) {
        sends.complete(status);
        queuePair.enterSendError();
      } else if (++next == request.end) {
        sends.complete(status);
      }
    }
    scheduleTransmit();
  }

  private Status segment(SendRequest request) {
    Packet packet = queuePair.packet(dataOperation(request, next), Psn.of(next));
    Status status = fillPacket(packet, request, next);
    if (status == Status.SUCCESS) {
      queuePair.transmit(packet);
    }
    return status;
  }

  private Status datagram(SendRequest request) {
    SoftAddressHandle to = request.destination;
    if (to == null || to.isClosed() || !to.domain.equals(queuePair.domain)) {
      return Status.LOCAL_QP_OPERATION_ERROR;
    } else if (request.length() > Math.min(mtu, queuePair.mtu())) {
      return Status.LOCAL_LENGTH_ERROR;
    }
    Packet packet =
        queuePair.packet(
            to.path, request.destinationQueuePair, dataOperation(request, next), Psn.of(next));
    // A request cannot name a privileged key: the top bit means the queue pair's own.
    packet.queueKey = request.queueKey < 0 ? queuePair.get(Attribute.QKEY) : request.queueKey;
    packet.sourceQueuePair = queuePair.number();
    Status status = fillPacket(packet, request, next);
    if (status == Status.SUCCESS) {
      queuePair.adapter.port.transmit(to.path, packet);
    }
    return status;
  }
}
