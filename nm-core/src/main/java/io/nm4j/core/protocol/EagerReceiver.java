package io.nm4j.core.protocol;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.match.Matcher;
import io.nm4j.core.match.PostedReceive;
import io.nm4j.core.match.ReceiveStream;
import io.nm4j.core.match.ReceiveTable;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;

/**
 * Receives the messages that travel whole in one frame. A wanted one is delivered from the link's
 * memory, and any other is queued. Owned by the engine.
 */
public final class EagerReceiver {
  private final GateProtocols gate;
  private final Matcher matcher;
  private final ReceiveTable table;
  private final CreditReceiver credit;
  private final Counter messages;
  private final Counter bytes;
  private long arrived;
  private long acknowledged;

  EagerReceiver(GateProtocols gate, Counters counters) {
    this.gate = gate;
    matcher = gate.node.matcher();
    table = gate.receives;
    credit = gate.creditReceiver;
    messages = counters.counter("messages.received");
    bytes = counters.counter("bytes.received");
  }

  public boolean hasUnacknowledged() {
    return arrived != acknowledged;
  }

  /** How many eager messages have arrived. */
  public long arrived() {
    return arrived;
  }

  /** The peer has been told {@link #arrived}. */
  public void markAcknowledged() {
    acknowledged = arrived;
  }

  /** As {@link #receive}, but the accounts wait until the receive has run, and perhaps replied. */
  void receiveLone(int space, long tag, MemorySegment memory, long offset, int length) {
    ReceiveStream stream = table.recentIf(space, tag);
    PostedReceive receive = stream == null ? null : matcher.soleReceive(stream);
    // Credit that the stream holds keeps it alive, whatever the receive does.
    if (stream == null
        || receive == null
        || stream.creditHeld == 0
        || length + Frame.CHARGE > credit.available(stream)) {
      receive(space, tag, memory, offset, length);
      return;
    }
    count(length);
    if (receive.offer(table.describe(stream, memory, offset, length))) {
      credit.charge(stream, length + Frame.CHARGE);
      credit.refund(stream, length + Frame.CHARGE);
    } else {
      deliver(stream, memory, offset, length);
    }
    countArrivals(1);
  }

  void receive(int space, long tag, MemorySegment memory, long offset, int length) {
    if (!table.isSealed()) {
      count(length);
      deliver(table.stream(space, tag), memory, offset, length);
    }
    countArrivals(1);
  }

  /**
   * Receives the NEXT frames behind a message, for as long as one receive takes them all. They are
   * matched once, and their credit is accounted once.
   *
   * @return the first frame that it left, which may be another NEXT, or malformed
   */
  long receiveBatch(int space, long tag, MemorySegment memory, long from, long end) {
    // The message before holds credit, which keeps the stream alive whatever the receive does.
    ReceiveStream stream = table.isSealed() ? null : table.stream(space, tag);
    PostedReceive receive = stream != null && stream.isEmpty() ? matcher.oldest(stream) : null;
    if (stream == null || receive == null || !receive.mayRunHere()) {
      return from;
    }
    IncomingMessage message = table.describe(stream, memory, from, 0);
    int available = credit.available(stream);
    int cost = 0;
    int frames = 0;
    long at = from;
    boolean consumed = true;
    int length = 0;
    while (consumed && at < end && receive.hasDemand()) {
      length = Frame.nextLength(memory.get(Frame.WORD, at), end - at);
      if (length < 0 || cost + length + Frame.CHARGE > available) {
        break;
      }
      count(length);
      consumed = receive.offer(message.at(at + Long.BYTES, length));
      cost += consumed ? length + Frame.CHARGE : 0;
      frames++;
      at += Long.BYTES + Frame.padded(length);
    }
    countArrivals(frames);
    credit.charge(stream, cost);
    credit.refund(stream, cost);
    if (!consumed) {
      deliver(stream, memory, at - Frame.padded(length), length);
    }
    return at;
  }

  private void deliver(ReceiveStream stream, MemorySegment memory, long offset, int length) {
    credit.charge(stream, length + Frame.CHARGE);
    if (stream.isEmpty()) {
      PostedReceive receive;
      while ((receive = matcher.receiveFor(stream)) != null) {
        if (receive.offer(table.describe(stream, memory, offset, length))) {
          credit.refund(stream, length + Frame.CHARGE);
          return;
        }
      }
    }
    table.enqueue(stream, memory, offset, length);
    credit.messageQueued();
  }

  private void count(int length) {
    messages.increment();
    bytes.add(length);
  }

  private void countArrivals(int count) {
    if (arrived == acknowledged) {
      gate.delayControlFrames();
    }
    arrived += count;
  }
}
