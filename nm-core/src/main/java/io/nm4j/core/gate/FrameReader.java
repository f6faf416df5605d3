package io.nm4j.core.gate;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.memory.GateMemory;
import io.nm4j.core.memory.Server;
import io.nm4j.core.receive.Inbox;
import io.nm4j.core.receive.Transfers;
import io.nm4j.core.send.Outbox;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.lang.foreign.MemorySegment;

/**
 * Takes an open gate's packets apart. A peer on shared memory can change a packet while it is read,
 * so each word is read once and checked before use. Owned by the engine.
 */
final class FrameReader implements LinkListener {
  private final GateCore gate;
  private final PacketWriter writer;
  private final Inbox inbox;
  private final Transfers transfers;
  private final Outbox outbox;
  private final GateMemory buffers;
  private final Counter packets;

  FrameReader(GateCore gate, PacketWriter writer) {
    this.gate = gate;
    this.writer = writer;
    inbox = gate.inbox();
    transfers = inbox.transfers();
    outbox = gate.outbox();
    buffers = gate.memory();
    packets = gate.counters().counter("packets.received");
  }

  @Override
  public void connected() {}

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    packets.increment();
    writer.promiseFlush();
    try {
      if ((length & 7) != 0) {
        throw new MalformedException("a packet of " + length + " bytes, which is not whole words");
      }
      read(memory, offset, offset + length);
    } catch (MalformedException e) {
      gate.violated(e);
    }
    // What callbacks wrote for this peer leaves before anything else is polled.
    writer.keepPromise();
  }

  @Override
  public void writable() {
    gate.writable();
  }

  @Override
  public void lost(String reason) {
    gate.lose(reason);
  }

  private void read(MemorySegment memory, long start, long end) {
    int space = -1;
    long tag = 0;
    long at = start;
    while (at < end) {
      long header = memory.get(WORD, at);
      int type = Frame.type(header);
      if (type == Frame.MESSAGE && end - at >= 16) {
        space = Frame.space(header);
        tag = memory.get(WORD, at + 8);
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
        writer.hurry();
      }
      inbox.message(space, tag, memory, payload, length);
      if (type == Frame.NEXT && at < end) {
        at = inbox.run(space, tag, memory, at, end);
      }
    }
  }

  /** Acts on any frame but a message, and returns where the next one starts. */
  private long control(MemorySegment memory, long header, long at, long end) {
    int type = Frame.type(header);
    long next = at + Frame.headBytes(type);
    if (next > end) {
      throw new MalformedException("a frame that its packet cuts short");
    }
    int space = Frame.space(header);
    int number = Frame.number(header);
    long second = next - at > 8 ? memory.get(WORD, at + 8) : 0;
    long third = next - at > 16 ? memory.get(WORD, at + 16) : 0;
    switch (type) {
      case Frame.CHUNK -> {
        int length = checked(number, end - next);
        transfers.chunk((int) second, third, memory, next, length);
        next += Frame.padded(length);
      }
      case Frame.OFFER, Frame.SPARE_OFFER ->
          transfers.offer(space, second, number, third, type == Frame.SPARE_OFFER);
      case Frame.WITHDRAW -> transfers.withdrawn(number);
      case Frame.CLEAR -> inbox.cleared();
      case Frame.FLUSH -> inbox.acknowledge();
      case Frame.PULL, Frame.HOLD, Frame.TAKEN, Frame.BOUNCE, Frame.REJECT, Frame.FETCHED ->
          outbox.reply(type, number, second);
      case Frame.CREDIT -> outbox.credit(space, second, number);
      case Frame.WANT -> outbox.wanted(number != 0, space, second, third);
      case Frame.ACK -> gate.acknowledged(second);
      case Frame.CLOSE -> gate.closedByPeer(second);
      case Frame.SOURCE -> transfers.source(number, second, third);
      case Frame.CONFIRM -> transfers.confirmed(number, second);
      case Frame.ATTACH -> buffers.exports().attach(second);
      case Frame.RELEASE -> buffers.exports().released(second);
      case Frame.GRANT ->
          buffers.imports().granted(second, space, number, third, memory.get(WORD, at + 24));
      case Frame.DENY -> buffers.imports().denied(second);
      case Frame.REVOKE -> buffers.imports().revoked(second);
      case Frame.PUT, Frame.GET, Frame.ADD, Frame.SWAP -> {
        int length = checked(number, Frame.EAGER_LIMIT);
        int payload = checked(Server.payloadBytes(type, length), end - next);
        buffers.server().serve(type, second, third, length, memory, next);
        next += Frame.padded(payload);
      }
      case Frame.RESULT -> {
        buffers.accesses().result(space != 0, memory, next, checked(number, end - next));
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
