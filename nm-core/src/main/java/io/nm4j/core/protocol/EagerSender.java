package io.nm4j.core.protocol;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.strategy.StagingBuffer;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Sends each message of up to {@link Frame#EAGER_LIMIT} whole in one frame, against credit. Owned
 * by the engine.
 */
public final class EagerSender {
  /** How deep sends may complete inside one another's callbacks before one is queued instead. */
  private static final int MAX_NESTING = 8;

  /** From this length on a message fills whole cache lines, so staging it would gain nothing. */
  static final int DIRECT_BYTES = 1024;

  private final GateProtocols gate;
  private final EventLoop loop;
  private final PacketWriter writer;
  private final StagingBuffer staging;
  private final CreditSender credit;
  private final SendTable table;
  private final Counter messages;
  private final Counter bytes;
  private long sent;
  private int nesting;

  EagerSender(GateProtocols gate, Counters counters) {
    this.gate = gate;
    loop = gate.node.loop();
    writer = gate.writer;
    staging = gate.node.staging();
    credit = gate.creditSender;
    table = gate.sends;
    messages = counters.counter("messages.sent");
    bytes = counters.counter("bytes.sent");
  }

  /** How many eager messages have been handed to the link. */
  public long sent() {
    return sent;
  }

  /** Sends a message from the loop with no queue and no atomic instruction, if it can. */
  public boolean trySend(int space, long tag, Object message, @Nullable PostedSend send) {
    assert loop.inLoop();
    long length = SingleSend.lengthOf(message);
    if (length > Frame.EAGER_LIMIT || !mayBypassQueue(space, tag)) {
      return false;
    }
    SendStream stream = table.stream(space, tag);
    try {
      if (!stream.isIdle()
          || !(length < DIRECT_BYTES
              ? writeStaged(stream, message, (int) length, send)
              : writeDirect(stream, Payload.of(message), 0, (int) length, send))) {
        return false;
      }
    } catch (IllegalStateException closedArena) {
      // The send is queued instead, and fails there.
      return false;
    }
    table.wroteDirectly();
    return true;
  }

  /** See {@link io.nm4j.core.spi.Endpoint#trySendBytes}. */
  public long trySendBytes(int space, long tag, MemorySegment[] parts) {
    assert loop.inLoop();
    if (!mayBypassQueue(space, tag)) {
      return 0;
    }
    SendStream stream = table.stream(space, tag);
    Payload payload = Payload.of(parts);
    long at = 0;
    long partsEnd = 0;
    for (int next = 0; stream.isIdle() && at < payload.length(); ) {
      while (next < parts.length
          && (partsEnd == at || partsEnd + parts[next].byteSize() - at <= Frame.EAGER_LIMIT)) {
        partsEnd += parts[next++].byteSize();
      }
      int length = (int) Math.min(partsEnd - at, Frame.EAGER_LIMIT);
      int offset = length < DIRECT_BYTES ? begin(stream, length) : -1;
      if (offset >= 0) {
        payload.copy(at, staging.memory, offset, length);
        end(stream, offset, length);
      } else if (!writeDirect(stream, payload, at, length, null)) {
        break;
      }
      at += length;
    }
    writer.flush();
    return at;
  }

  /** As {@link #trySend}, from any thread. It also completes the send. */
  boolean trySendNow(SingleSend send) {
    if (!loop.isNext()
        || nesting == MAX_NESTING
        || send.isSynchronous()
        || !trySend(send.space, send.tag, send.message, send)) {
      return false;
    }
    nesting++;
    table.runOvertakenCompletions();
    send.finish();
    nesting--;
    return true;
  }

  /** Writes the next message of a queued send that has credit. False if the link is full. */
  boolean write(SendStream stream, PostedSend send, int length) {
    if (length >= DIRECT_BYTES && send instanceof SingleSend) {
      if (!writeDirect(stream, send.payload(), 0, length, send)) {
        return send.isCancelled();
      }
      stream.messageSent(send);
      return true;
    }
    int offset = writer.beginMessage(stream.space, stream.tag, length);
    if (offset < 0) {
      return false;
    }
    staging.setEncoding(true);
    send.copyWhole(staging.bytes, offset, length);
    if (!send.isCancelled()) {
      end(stream, offset, length);
      stream.messageSent(send);
    }
    return true;
  }

  /** Starts a message. Returns its offset in the staging buffer, or -1 without credit or room. */
  int begin(SendStream stream, int length) {
    return hasCredit(stream, length) ? writer.beginMessage(stream.space, stream.tag, length) : -1;
  }

  void end(SendStream stream, int offset, int length) {
    writer.endMessage(stream.space, stream.tag, offset, length);
    account(stream, 1, length);
  }

  /** Charges and counts messages that are in the packet. */
  void account(SendStream stream, int count, int length) {
    credit.spend(stream, length + count * Frame.CHARGE);
    sent += count;
    messages.add(count);
    bytes.add(length);
  }

  /** Copies a message straight into the link. False without credit or room, or after a cancel. */
  boolean writeDirect(
      SendStream stream, Payload payload, long from, int length, @Nullable PostedSend send) {
    long offset =
        hasCredit(stream, length)
            ? writer.begin(Frame.MESSAGE, stream.space, length, stream.tag, 0, length)
            : -1;
    if (offset < 0) {
      return false;
    }
    payload.copy(from, writer.memory(), offset, length);
    if (send != null && send.isCancelled()) {
      return false;
    }
    writer.end(length);
    account(stream, 1, length);
    return true;
  }

  /** The same, by way of the staging buffer. */
  private boolean writeStaged(
      SendStream stream, Object message, int length, @Nullable PostedSend send) {
    int offset = begin(stream, length);
    if (offset < 0) {
      return false;
    }
    SingleSend.copyWhole(message, staging.bytes, offset, length);
    if (send != null && send.isCancelled()) {
      return false;
    }
    end(stream, offset, length);
    return true;
  }

  private boolean hasCredit(SendStream stream, int length) {
    return length + Frame.CHARGE <= credit.available(stream);
  }

  private boolean mayBypassQueue(int space, long tag) {
    return !staging.isEncoding()
        && credit.isGranted()
        && !gate.owner.isClosing()
        && table.mayBypassQueue(space, tag);
  }
}
