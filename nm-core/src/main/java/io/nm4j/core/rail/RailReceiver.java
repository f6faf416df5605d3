package io.nm4j.core.rail;

import static io.nm4j.core.rail.RailHeader.BYTES;
import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Passes the packets of all rails to the gate, once each and in the order of their numbers. Owned
 * by the engine.
 */
final class RailReceiver {
  private final RailSet set;
  private int nextExpected;
  private int flags;

  /** Null until a packet arrives early, and again once the gate is idle. */
  private @Nullable ReorderBuffer early;

  /** Goes on with early packets after the gate has asked for a pause. */
  private Timers.@Nullable Timer resume;

  RailReceiver(RailSet set) {
    this.set = set;
  }

  int nextExpected() {
    return nextExpected;
  }

  /** The flags that every header to the peer carries. */
  int flags() {
    return flags;
  }

  boolean wantsPause() {
    return set.gate().wantsPause();
  }

  void received(Rail rail, MemorySegment memory, long offset, int length) {
    try {
      if (length < BYTES || (length & 7) != 0) {
        throw new MalformedException("a packet of " + length + " bytes, which is no rail's");
      }
      long first = memory.get(WORD, offset);
      long second = memory.get(WORD, offset + Long.BYTES);
      set.sender.acknowledged(rail, RailHeader.high(first), RailHeader.high(second), (int) second);
      if ((int) second == RailHeader.FRAMES && (int) first == nextExpected && early == null) {
        rail.received += length;
        nextExpected++;
        set.gate().received(memory, offset + BYTES, length - BYTES);
      } else {
        receiveOther(rail, (int) first, (int) second, memory, offset + BYTES, length - BYTES);
      }
    } catch (MalformedException e) {
      set.owner.protocolError(e);
    }
  }

  /** Delivers every packet that is next in order, for a gate that is about to lose its rails. */
  void deliverRest() {
    deliverEarly(/* mayPause= */ false);
  }

  /** Frees the memory for early packets, unless some are waiting. Returns whether it has none. */
  boolean trim() {
    if (early != null && early.isEmpty()) {
      free();
    }
    return early == null;
  }

  void free() {
    if (early != null) {
      early.charge(0);
      early = null;
    }
    if (resume != null) {
      resume.cancel();
    }
    flags = 0;
  }

  private void receiveOther(
      Rail rail, int sequence, int kindAndFlags, MemorySegment memory, long offset, int length) {
    int kind = RailHeader.kind(kindAndFlags);
    if (kind == RailHeader.END) {
      set.peerEnded(rail);
      return;
    }
    if (kind == RailHeader.ACK) {
      return;
    }
    rail.received += BYTES + length;
    if ((kindAndFlags & RailHeader.ACK_NOW) != 0) {
      set.sender.sendAck(rail);
    }
    int ahead = sequence - nextExpected;
    if (kind == RailHeader.KEEPALIVE || ahead < 0) {
      return;
    }
    if (ahead >= RailHeader.MAX_PACKETS) {
      throw new MalformedException("a packet that is numbered beyond the window");
    }
    if (ahead > 0) {
      keep(rail, sequence, kind, memory, offset, length);
    } else {
      ReorderBuffer.Packet copy = early == null ? null : early.take(sequence);
      if (early != null && copy != null) {
        early.recycle(copy);
      }
      deliver(kind, memory, offset, length);
    }
    deliverEarly(/* mayPause= */ true);
  }

  private void keep(
      Rail rail, int sequence, int kind, MemorySegment memory, long offset, int length) {
    try {
      if (early == null) {
        early = new ReorderBuffer(set.node.budget());
      }
      early.add(sequence, kind, memory, offset, length);
      flags = early.isShortOfHeap() ? RailHeader.ONE_RAIL : 0;
      set.monitor.watch();
    } catch (OutOfMemoryError full) {
      // The peer sends it again, with all else that this rail carried.
      flags = RailHeader.ONE_RAIL;
      set.fail(rail, "the heap had no room for a packet that arrived out of order", 0);
    }
  }

  private void deliverEarly(boolean mayPause) {
    ReorderBuffer buffer = early;
    int before = nextExpected;
    while (buffer != null && buffer == early && !buffer.isEmpty()) {
      if (mayPause && wantsPause()) {
        resume = resume != null ? resume : set.node.loop().timers().timer(this::resume);
        resume.setIn(0);
        break;
      }
      ReorderBuffer.Packet packet = buffer.take(nextExpected);
      if (packet == null) {
        break;
      }
      // First, so that a gate which ends in the call is not charged again.
      buffer.recycle(packet);
      deliver(packet.kind(), packet.memory(), 0, packet.length());
    }
    // Their own ACKs left before they were delivered.
    Rail quickest = set.scheduler.quickest();
    if (nextExpected != before && quickest != null) {
      set.sender.sendAck(quickest);
    }
  }

  private void resume() {
    try {
      deliverEarly(/* mayPause= */ true);
    } catch (MalformedException e) {
      set.owner.protocolError(e);
    }
  }

  private void deliver(int kind, MemorySegment memory, long offset, int length) {
    nextExpected++;
    if (kind == RailHeader.FRAMES) {
      set.gate().received(memory, offset, length);
    } else if (length != Long.BYTES) {
      throw new MalformedException("a packet about rails of " + length + " bytes");
    } else if (kind == RailHeader.RAILS_WANTED) {
      set.wantRails();
    } else if (kind == RailHeader.RAIL_FAILED || kind == RailHeader.RAIL_RETIRED) {
      set.droppedByPeer(memory.get(WORD, offset), kind == RailHeader.RAIL_FAILED);
    } else {
      throw new MalformedException("a rail's packet of unknown kind " + kind);
    }
  }
}
