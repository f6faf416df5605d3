package io.nm4j.service;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.receive.Selector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The messages that one connection receives. Owned by the engine.
 *
 * <p>While the connection is open they are an ordinary stream of the gate. When it closes, what is
 * unread moves here: it can still be read, but it holds none of the gate's budget and goes with the
 * connection when nobody refers to that.
 */
final class Inbound {
  final GateCore gate;
  private final long tag;
  private final List<Reader> readers = new ArrayList<>(1);
  private final ArrayDeque<byte[]> leftovers = new ArrayDeque<>(0);
  private @Nullable Failure ending;

  /** Once the last message has arrived, how many the gate still holds. */
  private int remaining;

  private boolean claimed;
  private boolean closed;
  private boolean detached;
  private boolean discarding;

  Inbound(GateCore gate, long tag) {
    this.gate = gate;
    this.tag = tag;
  }

  Selector selector() {
    return gate.inbox().select(Switchboard.DATA_SPACE, tag, -1);
  }

  /** A user holds the connection. Until then its messages stay within the gate's budget. */
  void claim() {
    claimed = true;
    if (closed) {
      detach();
    }
  }

  void add(Reader reader) {
    readers.add(reader);
    if (detached) {
      reader.leaveGate();
      serve();
    } else {
      reader.start();
    }
  }

  void remove(Reader reader) {
    readers.remove(reader);
  }

  /** A reader has taken a message from the gate. */
  void taken() {
    if (remaining > 0 && --remaining == 0) {
      gate.loop().defer(this::detach);
    }
  }

  /** The last message has arrived. */
  void end(Failure why) {
    if (ending == null) {
      ending = why;
      remaining = gate.inbox().queued(Switchboard.DATA_SPACE, tag);
      if (remaining == 0) {
        detach();
      }
    }
  }

  /** The last message has arrived, and the gate is forgetting the connection. */
  void leaveGate(Failure why) {
    ending = ending == null ? why : ending;
    closed = true;
    if (claimed || discarding) {
      detach();
    }
  }

  /** Drops what is unread. What is still on its way goes in {@link #leaveGate}. */
  void discard(Failure why) {
    ending = ending == null ? why : ending;
    discarding = true;
    detach();
  }

  /** Hands out the leftovers, oldest reader first, and then the end. */
  void serve() {
    Failure why = ending;
    if (!detached || why == null) {
      return;
    }
    // A reader may subscribe or cancel from its callback, but that takes effect afterwards.
    for (Reader reader : readers) {
      while (!leftovers.isEmpty() && reader.hasDemand()) {
        reader.give(leftovers.remove(), tag);
      }
    }
    if (leftovers.isEmpty()) {
      readers.forEach(reader -> reader.finish(why));
      readers.clear();
    }
  }

  private void detach() {
    detached = true;
    readers.forEach(Reader::leaveGate);
    leftovers.addAll(gate.inbox().takeQueued(Switchboard.DATA_SPACE, tag));
    if (discarding) {
      leftovers.clear();
    }
    serve();
  }
}
