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

/** The receiving half of a connection. On RC it answers; on UC it drops what is not in order. */
final class Responder {
  private static final VarHandle LONG = JAVA_LONG.varHandle();

  private final SoftQueuePair queuePair;
  private final SoftPort port;
  private final boolean reliable;
  private final int mtu;

  /** The latest answers to atomic operations, which must not be carried out twice. */
  private final ArrayDeque<Packet> atomicAnswers = new ArrayDeque<>(0);

  private int expected;
  private int messageCount;

  /** Whether the requester has been told to go back to {@link #expected}. */
  private boolean objected;

  /** The first packet of the send or write that is under way, and how many bytes have come. */
  private @Nullable Packet opening;

  private long received;

  /** The first packet of a write that has all arrived, and is neither whole nor acknowledged. */
  private @Nullable Packet unsettled;

  Responder(SoftQueuePair queuePair) {
    this.queuePair = queuePair;
    port = queuePair.adapter.port;
    reliable = queuePair.type == QueuePair.Type.RC;
    mtu = queuePair.mtu();
    expected = queuePair.get(Attribute.RQ_PSN);
  }

  void receive(Packet packet) {
    settle();
    if (!queuePair.isResponding(this)) {
      return;
    }
    int ahead = Psn.distance(expected, packet.psn);
    if (!reliable && packet.operation.isFirst()) {
      opening = null;
      expected = packet.psn;
      execute(packet);
    } else if (ahead == 0) {
      objected = false;
      execute(packet);
    } else if (reliable && ahead < 0) {
      port.count(PortCounter.DUPLICATE_REQUESTS);
      repeat(packet, -ahead);
    } else {
      port.count(PortCounter.OUT_OF_SEQUENCE);
      object(Syndrome.SEQUENCE_ERROR);
    }
  }

  private void execute(Packet packet) {
    Operation operation = packet.operation;
    int length = packet.payload.length;
    boolean follows =
        opening == null
            ? operation.isFirst()
            : !operation.isFirst() && operation.isWrite() == opening.operation.isWrite();
    if (!follows || (operation.isLast() ? length > mtu : length != mtu)) {
      reject(packet.psn, Syndrome.INVALID_REQUEST);
    } else if (operation.isSend()) {
      send(packet);
    } else if (operation.isWrite()) {
      write(packet, opening == null ? packet : opening);
    } else if (queuePair.get(Attribute.MAX_DEST_RD_ATOMIC) == 0) {
      reject(packet.psn, Syndrome.INVALID_REQUEST);
    } else if (operation.isAtomic()) {
      atomic(packet);
    } else {
      read(packet);
    }
  }

  private void send(Packet packet) {
    Request receive = queuePair.inbox.claim();
    if (receive == null) {
      objectNotReady();
      return;
    }
    Status status = queuePair.inbox.place(receive, offset(), packet.payload);
    if (status != Status.SUCCESS) {
      boolean tooLong = status == Status.LOCAL_LENGTH_ERROR;
      answer(packet.psn, tooLong ? Syndrome.INVALID_REQUEST : Syndrome.OPERATION_ERROR);
      queuePair.enterError();
      return;
    }
    take(packet);
    acknowledge(packet);
    if (packet.operation.isLast()) {
      queuePair.inbox.complete(receive, packet, received);
    }
  }

  /**
   * The bytes of a write may land in any order. Here its start lands last: a moment after its end,
   * or just before anything that follows it on this connection.
   */
  private void write(Packet packet, Packet first) {
    Operation operation = packet.operation;
    byte[] bytes = packet.payload;
    long end = offset() + bytes.length;
    if (operation.isLast() ? end != first.length : end >= first.length) {
      reject(packet.psn, Syndrome.INVALID_REQUEST);
      return;
    }
    MemorySegment target = open(first, first.length, Access.REMOTE_WRITE);
    if (target == null) {
      reject(packet.psn, Syndrome.ACCESS_ERROR);
      return;
    }
    Request receive = operation.hasImmediate() ? queuePair.inbox.claim() : null;
    if (operation.hasImmediate() && receive == null) {
      objectNotReady();
      return;
    }
    int held = operation.isFirst() ? heldBack(first) : 0;
    MemorySegment.copy(bytes, held, target, JAVA_BYTE, offset() + held, bytes.length - held);
    take(packet);
    if (!operation.isLast()) {
      acknowledge(packet);
      return;
    }
    unsettled = first;
    if (receive == null && heldBack(first) > 0) {
      queuePair.adapter.fabric.soon(this::settle);
    } else if (settle() && receive != null) {
      queuePair.inbox.complete(receive, packet, received);
    }
  }

  /** About half of a write's first packet, so cut that no aligned word is torn. */
  private static int heldBack(Packet first) {
    long middle = (first.address + first.payload.length / 2) & -Long.BYTES;
    return (int) Math.max(0, middle - first.address);
  }

  /** Lands the start of the latest write, and acknowledges it. False if that did not happen. */
  private boolean settle() {
    Packet first = unsettled;
    unsettled = null;
    if (first == null || !queuePair.isResponding(this)) {
      return false;
    }
    int last = Psn.of(expected - 1L);
    MemorySegment target = open(first, first.length, Access.REMOTE_WRITE);
    if (target == null) {
      reject(last, Syndrome.ACCESS_ERROR);
      return false;
    }
    MemorySegment.copy(first.payload, 0, target, JAVA_BYTE, 0, heldBack(first));
    answer(last, Syndrome.ACK);
    return true;
  }

  private void read(Packet request) {
    MemorySegment source = open(request, request.length, Access.REMOTE_READ);
    if (source == null) {
      reject(request.psn, Syndrome.ACCESS_ERROR);
    } else {
      messageCount++;
      expected = Psn.of((long) expected + responsesTo(request));
      serve(request, source);
    }
  }

  private int responsesTo(Packet read) {
    return Math.max(1, Math.ceilDiv(read.length, mtu));
  }

  private void serve(Packet read, MemorySegment source) {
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
    MemorySegment word = open(request, Long.BYTES, Access.REMOTE_ATOMIC);
    if (request.address % Long.BYTES != 0) {
      reject(request.psn, Syndrome.INVALID_REQUEST);
    } else if (word == null) {
      reject(request.psn, Syndrome.ACCESS_ERROR);
    } else {
      take(request);
      Packet response = response(Operation.ATOMIC_ACKNOWLEDGE, request.psn, Syndrome.ACK);
      response.original =
          request.operation == Operation.FETCH_AND_ADD
              ? (long) LONG.getAndAdd(word, 0L, request.swapOrAdd)
              : (long) LONG.compareAndExchange(word, 0L, request.compare, request.swapOrAdd);
      if (atomicAnswers.size() == queuePair.get(Attribute.MAX_DEST_RD_ATOMIC)) {
        atomicAnswers.remove();
      }
      atomicAnswers.add(response);
      queuePair.transmit(response);
    }
  }

  /** Answers a duplicate. It may be a straggler, so nothing about it can break the connection. */
  private void repeat(Packet request, int behind) {
    if (request.operation.isAtomic()) {
      atomicAnswers.stream().filter(old -> old.psn == request.psn).forEach(queuePair::transmit);
    } else if (request.operation != Operation.READ_REQUEST) {
      if (request.wantsAck) {
        answer(Psn.of(expected - 1L), Syndrome.ACK);
      }
    } else if (responsesTo(request) <= behind) {
      MemorySegment source = open(request, request.length, Access.REMOTE_READ);
      if (source == null) {
        answer(request.psn, Syndrome.ACCESS_ERROR);
      } else {
        serve(request, source);
      }
    }
  }

  /** The memory that a request names, or null if it may not. No bytes need no key. */
  private @Nullable MemorySegment open(Packet request, int length, int access) {
    if ((queuePair.get(Attribute.ACCESS_FLAGS) & access) == 0) {
      return null;
    }
    return length == 0
        ? MemorySegment.NULL
        : queuePair.adapter.keys.remote(
            queuePair.domain, request.remoteKey, request.address, length, access);
  }

  /** Where the next packet belongs in its message. */
  private long offset() {
    return opening == null ? 0 : received;
  }

  private void take(Packet packet) {
    received = offset() + packet.payload.length;
    expected = Psn.of(expected + 1L);
    if (packet.operation.isLast()) {
      opening = null;
      messageCount++;
    } else if (opening == null) {
      opening = packet;
    }
  }

  private void acknowledge(Packet packet) {
    if (packet.wantsAck) {
      answer(packet.psn, Syndrome.ACK);
    }
  }

  private void objectNotReady() {
    object(Syndrome.notReady(queuePair.get(Attribute.MIN_RNR_TIMER)));
  }

  /**
   * Asks once for the expected packet again. On UC nobody would send it, so the message is lost.
   */
  private void object(int syndrome) {
    if (!reliable) {
      opening = null;
    } else if (!objected) {
      objected = true;
      answer(expected, syndrome);
    }
  }

  /** Refuses a request for good, which on RC breaks both ends. */
  private void reject(int psn, int syndrome) {
    opening = null;
    if (reliable) {
      answer(psn, syndrome);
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

  private void answer(int psn, int syndrome) {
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
