package io.nm4j.core.rail;

import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.budget.NodeBudget;
import io.nm4j.core.wire.Frame;
import java.lang.foreign.MemorySegment;

/**
 * The packets that the peer has not acknowledged, in a ring that grows with use and is freed when
 * the gate is idle. Owned by the engine.
 *
 * <pre>
 * record:      | descriptor | the words that are kept |
 * descriptor:  | rail: 24 | kind: 8 | words sent: 16 | words kept: 16 |
 * </pre>
 *
 * <p>A chunk is not kept, since its message is. A packet that ended with one is sent again with a
 * REPULL in its place.
 */
final class ResendLog extends HeapAccount {
  /** The rail of a record that has not been sent. */
  static final int NO_RAIL = 0;

  static final int RAIL_MASK = (1 << 24) - 1;

  /**
   * The most bytes that are kept, which is more than a default {@code gate.budget} lets be sent.
   */
  static final int MAX_BYTES = 8 << 20;

  private static final long[] EMPTY = {};
  private static final int SMALLEST_RING = 32;
  private static final int FEW_WORDS = 4;

  /** What a gate may keep even when the node's budget is used up, so that it can still reply. */
  private static final int FIRST_ALLOWANCE = (16 << 10) / Long.BYTES;

  private long[] ring = EMPTY;
  private int allowance = FIRST_ALLOWANCE;

  // Positions count words, and wrap around.
  private int head;
  private int tail;

  private int firstSequence;
  private int nextSequence;
  private long bytesSent;

  /** How many of the oldest packets the heap had no room for. */
  private int unrecorded;

  ResendLog(NodeBudget budget) {
    super(budget);
  }

  int firstSequence() {
    return firstSequence;
  }

  int nextSequence() {
    return nextSequence;
  }

  int packets() {
    return nextSequence - firstSequence;
  }

  /** The size of the unacknowledged packets, chunks included. */
  long bytesSent() {
    return bytesSent;
  }

  /** Whether every unacknowledged packet can be sent again. */
  boolean isComplete() {
    return unrecorded == 0;
  }

  boolean isHalfFull() {
    return 2 * (tail - head) >= allowance || 2 * packets() >= RailHeader.MAX_PACKETS;
  }

  /** Whether another packet of frames may be added. It leaves room for the rails' own packets. */
  boolean hasRoom() {
    if (tail - head >= allowance) {
      long doubled = 2L * allowance * Long.BYTES;
      allowance *= doubled <= MAX_BYTES && canSpare(doubled) ? 2 : 1;
    }
    return tail - head < allowance && packets() < RailHeader.MAX_PACKETS - 8 * RailTerms.MAX_RAILS;
  }

  /** Adds a packet of {@code length} bytes, of which the first {@code keptBytes} are kept. */
  void add(int kind, int rail, MemorySegment memory, long offset, int length, int keptBytes) {
    int words = keptBytes >>> 3;
    nextSequence++;
    if (tail - head + words >= ring.length && !grow(words + 1)) {
      head = tail;
      bytesSent = 0;
      unrecorded = packets();
      return;
    }
    long[] to = ring;
    int mask = to.length - 1;
    int start = tail + 1;
    to[tail & mask] = (long) rail << 40 | (long) kind << 32 | (length >>> 3) << 16 | words;
    if (words > 0 && words <= FEW_WORDS) {
      // With no loop, which for so few words costs more to enter than to run.
      to[start & mask] = memory.get(WORD, offset);
      to[(start + words - 1) & mask] = memory.get(WORD, offset + keptBytes - Long.BYTES);
      if (words > 2) {
        to[(start + 1) & mask] = memory.get(WORD, offset + Long.BYTES);
      }
      if (words > 3) {
        to[(start + 2) & mask] = memory.get(WORD, offset + 2 * Long.BYTES);
      }
    } else {
      int first = Math.min(words, to.length - (start & mask));
      MemorySegment.copy(memory, WORD, offset, to, start & mask, first);
      MemorySegment.copy(memory, WORD, offset + 8L * first, to, 0, words - first);
    }
    tail = start + words;
    bytesSent += length;
  }

  /** Forgets the oldest packets. */
  void remove(int count) {
    firstSequence += count;
    int skipped = Math.min(count, unrecorded);
    unrecorded -= skipped;
    if (firstSequence == nextSequence) {
      head = tail = 0;
      bytesSent = 0;
      return;
    }
    for (int i = skipped; i < count; i++) {
      bytesSent -= sentBytes(head);
      head = after(head);
    }
  }

  /** Frees the ring, with whatever it holds. */
  void free() {
    if (ring != EMPTY) {
      ring = EMPTY;
      head = tail = 0;
      allowance = FIRST_ALLOWANCE;
      charge(0);
    }
  }

  /** The position of the oldest record. */
  int first() {
    return head;
  }

  int after(int record) {
    return record + 1 + keptBytes(record) / Long.BYTES;
  }

  int kind(int record) {
    return (int) (descriptor(record) >>> 32) & 0xff;
  }

  int rail(int record) {
    return (int) (descriptor(record) >>> 40);
  }

  void setRail(int record, int rail) {
    ring[record & (ring.length - 1)] = (descriptor(record) & (1L << 40) - 1) | (long) rail << 40;
  }

  /** The length of the packet that {@link #copy} makes of a record. */
  int length(int record) {
    int kept = keptBytes(record);
    return kept == sentBytes(record) ? kept : kept + Long.BYTES;
  }

  void copy(int record, MemorySegment memory, long offset) {
    int kept = keptBytes(record);
    for (int i = 0; i < kept / Long.BYTES; i++) {
      memory.set(WORD, offset + 8L * i, ring[(record + 1 + i) & (ring.length - 1)]);
    }
    if (kept != sentBytes(record)) {
      memory.set(WORD, offset + kept, Frame.header(Frame.REPULL, 0, 0));
    }
  }

  private long descriptor(int record) {
    return ring[record & (ring.length - 1)];
  }

  private int keptBytes(int record) {
    return ((int) descriptor(record) & 0xffff) * Long.BYTES;
  }

  private int sentBytes(int record) {
    return ((int) descriptor(record) >>> 16) * Long.BYTES;
  }

  private boolean grow(int words) {
    long[] larger;
    try {
      larger = new long[Math.max(SMALLEST_RING, 2 * Integer.highestOneBit(tail - head + words))];
    } catch (OutOfMemoryError full) {
      return false;
    }
    for (int at = head; at != tail; at++) {
      larger[at & (larger.length - 1)] = descriptor(at);
    }
    ring = larger;
    charge((long) larger.length * Long.BYTES);
    return true;
  }
}
