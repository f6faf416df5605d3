package io.nm4j.softhca;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.softhca.wire.Operation;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.softhca.wire.Psn;
import io.nm4j.softhca.wire.Syndrome;
import io.nm4j.verbs.Access;
import io.nm4j.verbs.AsyncEvent;
import io.nm4j.verbs.Attribute;
import io.nm4j.verbs.QueuePair;
import io.nm4j.verbs.Status;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The receiving half of a connection. On RC it responds; on UC it drops what is not in order. */
final class Responder {
  private static final VarHandle LONG = JAVA_LONG.varHandle();

  private final SoftQueuePair queuePair;
  private final SoftPort port;
  private final boolean reliable;
  private final int mtu;

  /** The latest atomic responses, kept because a duplicate request must not execute again. */
  private final ArrayDeque<Packet> atomicResponses = new ArrayDeque<>(0);

  private int expected;
  private int messageCount;

  /** Whether a NAK has asked the requester to resend from {@link #expected}. */
  private boolean nakSent;

  /** The first packet of the send or write that is under way, and how many bytes have come. */
  private @Nullable Packet firstPacket;

  private long received;

  /** The first packet of a fully received write whose first bytes are not yet stored. */
  private @Nullable Packet partialWrite;

  Responder(SoftQueuePair queuePair) {
    this.queuePair = queuePair;
    port = queuePair.adapter.port;
    reliable = queuePair.type == QueuePair.Type.RC;
    mtu = queuePair.mtu();
    expected = queuePair.get(Attribute.RQ_PSN);
  }

  void receive(Packet packet) {
    finishWrite();
    if (!queuePair.isResponding(this)) {
      return;
    }
    int ahead = Psn.distance(expected, packet.psn);
    if (!reliable && packet.operation.isFirst()) {
      firstPacket = null;
      expected = packet.psn;
      execute(packet);
    } else if (ahead == 0) {
      nakSent = false;
      execute(packet);
    } else if (reliable && ahead < 0) {
      port.count(PortCounter.DUPLICATE_REQUESTS);
      onDuplicate(packet, -ahead);
    } else {
      port.count(PortCounter.OUT_OF_SEQUENCE);
      sendNakOnce(Syndrome.SEQUENCE_ERROR);
    }
  }

  private void execute(Packet packet) {
    Operation operation = packet.operation;
    int length = packet.payload.length;
    boolean inOrder =
        firstPacket == null
            ? operation.isFirst()
            : !operation.isFirst() && operation.isWrite() == firstPacket.operation.isWrite();
    if (!inOrder || (operation.isLast() ? length > mtu : length != mtu)) {
      reject(packet.psn, Syndrome.INVALID_REQUEST);
    } else if (operation.isSend()) {
      send(packet);
    } else if (operation.isWrite()) {
      write(packet, firstPacket == null ? packet : firstPacket);
    } else if (queuePair.get(Attribute.MAX_DEST_RD_ATOMIC) == 0) {
      reject(packet.psn, Syndrome.INVALID_REQUEST);
    } else if (operation.isAtomic()) {
      atomic(packet);
    } else {
      read(packet);
    }
  }

  private void send(Packet packet) {
    Request receive = queuePair.receiver.claim();
    if (receive == null) {
      sendRnrNak();
      return;
    }
    Status status = queuePair.receiver.place(receive, offset(), packet.payload);
    if (status != Status.SUCCESS) {
      boolean tooLong = status == Status.LOCAL_LENGTH_ERROR;
      sendAeth(packet.psn, tooLong ? Syndrome.INVALID_REQUEST : Syndrome.OPERATION_ERROR);
      queuePair.enterError();
      return;
    }
    advance(packet);
    acknowledge(packet);
    if (packet.operation.isLast()) {
      queuePair.receiver.complete(receive, packet, received);
    }
  }

  /**
   * Hardware may store the bytes of a write in any order. Here the first bytes are stored last:
   * shortly after the rest, or just before the next packet on this connection is handled.
   */
  private void write(Packet packet, Packet first) {
    Operation operation = packet.operation;
    byte[] bytes = packet.payload;
    long end = offset() + bytes.length;
    if (operation.isLast() ? end != first.length : end >= first.length) {
      reject(packet.psn, Syndrome.INVALID_REQUEST);
      return;
    }
    MemorySegment target = resolveMemory(first, first.length, Access.REMOTE_WRITE);
    if (target == null) {
      reject(packet.psn, Syndrome.ACCESS_ERROR);
      return;
    }
    Request receive = operation.hasImmediate() ? queuePair.receiver.claim() : null;
    if (operation.hasImmediate() && receive == null) {
      sendRnrNak();
      return;
    }
    int late = operation.isFirst() ? delayedBytes(first) : 0;
    MemorySegment.copy(bytes, late, target, JAVA_BYTE, offset() + late, bytes.length - late);
    advance(packet);
    if (!operation.isLast()) {
      acknowledge(packet);
      return;
    }
    partialWrite = first;
    if (receive == null && delayedBytes(first) > 0) {
      queuePair.adapter.fabric.defer(this::finishWrite);
    } else if (finishWrite() && receive != null) {
      queuePair.receiver.complete(receive, packet, received);
    }
  }

  /** About half of a write's first packet, rounded so that no aligned word is split. */
  private static int delayedBytes(Packet first) {
    long middle = (first.address + first.payload.length / 2) & -Long.BYTES;
    return (int) Math.max(0, middle - first.address);
  }

  /** Stores the latest write's first bytes, and acknowledges it. Returns whether it did. */
  private boolean finishWrite() {
    Packet first = partialWrite;
    partialWrite = null;
    if (first == null || !queuePair.isResponding(this)) {
      return false;
    }
    int last = Psn.of(expected - 1L);
    MemorySegment target = resolveMemory(first, first.length, Access.REMOTE_WRITE);
    if (target == null) {
      reject(last, Syndrome.ACCESS_ERROR);
      return false;
    }
    MemorySegment.copy(first.payload, 0, target, JAVA_BYTE, 0, delayedBytes(first));
    sendAeth(last, Syndrome.ACK);
    return true;
  }

  private void read(Packet request) {
    MemorySegment source = resolveMemory(request, request.length, Access.REMOTE_READ);
    if (source == null) {
      reject(request.psn, Syndrome.ACCESS_ERROR);
    } else {
      messageCount++;
      expected = Psn.of((long) expected + responsesTo(request));
      sendReadResponses(request, source);
    }
  }

  private int responsesTo(Packet read) {
    return Math.max(1, Math.ceilDiv(read.length, mtu));
  }

  private void sendReadResponses(Packet read, MemorySegment source) {
    int count = responsesTo(read);
    for (int i = 0; i < count; i++) {
      long offset = (long) i * mtu;
      Operation operation = Operation.readResponse(i == 0, i == count - 1);
      Packet response = response(operation, Psn.of((long) read.psn + i), Syndrome.ACK);
      response.payload =
          source.asSlice(offset, Math.min(mtu, read.length - offset)).toArray(JAVA_BYTE);
      queuePair.transmit(response);
    }
  }

  private void atomic(Packet request) {
    MemorySegment word = resolveMemory(request, Long.BYTES, Access.REMOTE_ATOMIC);
    if (request.address % Long.BYTES != 0) {
      reject(request.psn, Syndrome.INVALID_REQUEST);
    } else if (word == null) {
      reject(request.psn, Syndrome.ACCESS_ERROR);
    } else {
      advance(request);
      Packet response = response(Operation.ATOMIC_ACKNOWLEDGE, request.psn, Syndrome.ACK);
      response.original =
          request.operation == Operation.FETCH_AND_ADD
              ? (long) LONG.getAndAdd(word, 0L, request.swapOrAdd)
              : (long) LONG.compareAndExchange(word, 0L, request.compare, request.swapOrAdd);
      if (atomicResponses.size() == queuePair.get(Attribute.MAX_DEST_RD_ATOMIC)) {
        atomicResponses.remove();
      }
      atomicResponses.add(response);
      queuePair.transmit(response);
    }
  }

  /** Responds to a duplicate, which may be long delayed and so never fails the connection. */
  private void onDuplicate(Packet request, int behind) {
    if (request.operation.isAtomic()) {
      atomicResponses.stream().filter(old -> old.psn == request.psn).forEach(queuePair::transmit);
    } else if (request.operation != Operation.READ_REQUEST) {
      if (request.ackRequested) {
        sendAeth(Psn.of(expected - 1L), Syndrome.ACK);
      }
    } else if (responsesTo(request) <= behind) {
      MemorySegment source = resolveMemory(request, request.length, Access.REMOTE_READ);
      if (source == null) {
        sendAeth(request.psn, Syndrome.ACCESS_ERROR);
      } else {
        sendReadResponses(request, source);
      }
    }
  }

  /** The memory that a request names, or null if access is denied. Length 0 needs no key. */
  private @Nullable MemorySegment resolveMemory(Packet request, int length, int access) {
    if ((queuePair.get(Attribute.ACCESS_FLAGS) & access) == 0) {
      return null;
    }
    return length == 0
        ? MemorySegment.NULL
        : queuePair.adapter.keys.resolve(
            queuePair.domain, request.remoteKey, request.address, length, access);
  }

  /** Where the next packet belongs in its message. */
  private long offset() {
    return firstPacket == null ? 0 : received;
  }

  private void advance(Packet packet) {
    received = offset() + packet.payload.length;
    expected = Psn.of(expected + 1L);
    if (packet.operation.isLast()) {
      firstPacket = null;
      messageCount++;
    } else if (firstPacket == null) {
      firstPacket = packet;
    }
  }

  private void acknowledge(Packet packet) {
    if (packet.ackRequested) {
      sendAeth(packet.psn, Syndrome.ACK);
    }
  }

  private void sendRnrNak() {
    sendNakOnce(Syndrome.notReady(queuePair.get(Attribute.MIN_RNR_TIMER)));
  }

  /** Asks once for a resend of the expected packet. UC has no resends, so drops the message. */
  private void sendNakOnce(int syndrome) {
    if (!reliable) {
      firstPacket = null;
    } else if (!nakSent) {
      nakSent = true;
      sendAeth(expected, syndrome);
    }
  }

  /** Rejects a request as invalid, which on RC moves both queue pairs to the error state. */
  private void reject(int psn, int syndrome) {
    firstPacket = null;
    if (reliable) {
      sendAeth(psn, syndrome);
      queuePair.device.raise(
          syndrome == Syndrome.ACCESS_ERROR
              ? AsyncEvent.Type.QP_ACCESS_ERROR
              : AsyncEvent.Type.QP_REQUEST_ERROR,
          queuePair);
      queuePair.enterError();
    } else {
      port.count(PortCounter.RECEIVE_DISCARDS);
    }
  }

  private void sendAeth(int psn, int syndrome) {
    if (reliable) {
      queuePair.transmit(response(Operation.ACKNOWLEDGE, psn, syndrome));
    }
  }

  private Packet response(Operation operation, int psn, int syndrome) {
    Packet response = queuePair.packet(operation, psn);
    response.syndrome = syndrome;
    response.messageCount = messageCount;
    return response;
  }
}
