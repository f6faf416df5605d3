package io.nm4j.core.protocol;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.protocol.rma.RmaEndpoint;
import io.nm4j.core.protocol.rma.RmaTarget;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;

/**
 * Splits an open gate's packets into frames, and passes each to its protocol. A peer on shared
 * memory can change a packet while it is read, so each word is read once and checked before use.
 * Owned by the engine.
 */
final class FrameDispatcher implements LinkListener {
  private final GateProtocols gate;
  private final PacketWriter writer;
  private final EagerReceiver eager;
  private final Counter packets;

  FrameDispatcher(GateProtocols gate) {
    this.gate = gate;
    writer = gate.writer;
    eager = gate.eagerReceiver;
    packets = gate.owner.counters().counter("packets.received");
  }

  @Override
  public void connected() {}

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    packets.increment();
    writer.beginReceive();
    try {
      if ((length & 7) != 0) {
        throw new MalformedException("a packet of " + length + " bytes, which is not whole words");
      }
      if (!readLone(memory, offset, length)) {
        read(memory, offset, offset + length);
      }
    } catch (MalformedException e) {
      gate.owner.protocolError(e);
    }
    writer.endReceive();
  }

  @Override
  public boolean wantsPause() {
    return gate.node.loop().borrowerIsServed();
  }

  @Override
  public void caughtUp() {
    gate.owner.scheduleWrite();
  }

  @Override
  public void writable() {
    gate.owner.writable();
  }

  @Override
  public void lost(String reason) {
    gate.owner.lose(reason);
  }

  /** Takes a packet that is one eager message, as a request or a reply is. False for any other. */
  private boolean readLone(MemorySegment memory, long offset, int packetLength) {
    long header = packetLength < 16 ? 0 : memory.get(Frame.WORD, offset);
    int length = Frame.number(header);
    if (Frame.type(header) != Frame.MESSAGE
        || Integer.compareUnsigned(length, Frame.EAGER_LIMIT) > 0
        || 16 + Frame.padded(length) != packetLength) {
      return false;
    }
    writer.expectReply();
    eager.receiveLone(
        Frame.space(header), memory.get(Frame.WORD, offset + 8), memory, offset + 16, length);
    return true;
  }

  private void read(MemorySegment memory, long start, long end) {
    int space = -1;
    long tag = 0;
    long at = start;
    while (at < end) {
      long header = memory.get(Frame.WORD, at);
      int type = Frame.type(header);
      if (type == Frame.MESSAGE && end - at >= 16) {
        space = Frame.space(header);
        tag = memory.get(Frame.WORD, at + 8);
        at += 16;
      } else if (type == Frame.NEXT && space >= 0) {
        at += 8;
      } else {
        at = control(memory, header, at, end);
        space = -1;
        continue;
      }
      int length = checked(Frame.number(header), Math.min(end - at, Frame.EAGER_LIMIT));
      long payload = at;
      at += Frame.padded(length);
      if (at == end && type == Frame.MESSAGE) {
        writer.expectReply();
      }
      eager.receive(space, tag, memory, payload, length);
      if (type == Frame.NEXT && at < end) {
        at = eager.receiveBatch(space, tag, memory, at, end);
      }
    }
  }

  /** Acts on any frame but an eager message, and returns where the next one starts. */
  private long control(MemorySegment memory, long header, long at, long end) {
    int type = Frame.type(header);
    long next = at + Frame.headBytes(type);
    if (next > end) {
      throw new MalformedException("a frame that its packet cuts short");
    }
    int space = Frame.space(header);
    int number = Frame.number(header);
    long second = next - at > 8 ? memory.get(Frame.WORD, at + 8) : 0;
    long third = next - at > 16 ? memory.get(Frame.WORD, at + 16) : 0;
    RendezvousReceiver rendezvous = gate.rendezvousReceiver;
    RmaEndpoint rma = gate.rma;
    switch (type) {
      case Frame.CHUNK -> {
        int length = checked(number, end - next);
        rendezvous.chunkReceived((int) second, third, memory, next, length);
        next += Frame.padded(length);
      }
      case Frame.OFFER, Frame.SPARE_OFFER, Frame.PUSHED_OFFER ->
          rendezvous.offerReceived(type, space, second, number, third);
      case Frame.WITHDRAW -> rendezvous.withdrawReceived(number);
      case Frame.SOURCE -> rendezvous.sourceReceived(number, second, third);
      case Frame.CONFIRM -> rendezvous.confirmReceived(number, second);
      case Frame.PULL, Frame.HOLD, Frame.TAKEN, Frame.BOUNCE, Frame.REJECT, Frame.FETCHED ->
          gate.rendezvousSender.replyReceived(type, number, space != 0, second);
      case Frame.CREDIT -> gate.sends.creditReceived(space, second, number);
      case Frame.BUDGET -> gate.budgetReceived(number, space != 0);
      case Frame.BUDGET_ACK -> gate.creditReceiver.loweringConfirmed();
      case Frame.WANT -> gate.sends.wantReceived(number != 0, space, second, third);
      case Frame.CLEAR -> gate.receives.reportUnmetDemand(false);
      case Frame.FLUSH -> gate.owner.ackDue();
      case Frame.ACK -> gate.owner.ackReceived(second);
      case Frame.CLOSE -> gate.owner.closeReceived(second);
      case Frame.PING, Frame.PONG -> {
        if (!gate.supports(Feature.HEARTBEAT)) {
          throw new MalformedException("a heartbeat, which was not announced");
        }
        // The arrival of its packet is all that a PONG says.
        if (type == Frame.PING) {
          gate.owner.pingReceived(number);
        }
      }
      case Frame.REPULL -> rendezvous.chunksLost();
      case Frame.KEY -> rma.imports().keyReceived(second, space, number);
      case Frame.ATTACH -> rma.exports().attach(second);
      case Frame.RELEASE -> rma.exports().released(second);
      case Frame.GRANT ->
          rma.imports().granted(second, space, number, third, memory.get(Frame.WORD, at + 24));
      case Frame.DENY -> rma.imports().denied(second);
      case Frame.REVOKE -> rma.imports().revoked(second);
      case Frame.PUT, Frame.GET, Frame.ADD, Frame.SWAP -> {
        int length = checked(number, Frame.EAGER_LIMIT);
        int payload = checked(RmaTarget.payloadBytes(type, length), end - next);
        rma.target().serve(type, second, third, length, memory, next);
        next += Frame.padded(payload);
      }
      case Frame.RESULT -> {
        rma.initiator().result(space != 0, memory, next, checked(number, end - next));
        next += Frame.padded(number);
      }
      default -> throw new MalformedException("a message with no tag");
    }
    return next;
  }

  private static int checked(int length, long most) {
    if (length < 0 || length > most) {
      throw new MalformedException("a payload of " + length + " bytes where " + most + " fit");
    }
    return length;
  }
}
