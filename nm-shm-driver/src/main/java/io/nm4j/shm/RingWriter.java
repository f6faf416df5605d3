package io.nm4j.shm;

import static io.nm4j.shm.Ring.EMPTY;
import static io.nm4j.shm.Ring.HEADER;
import static io.nm4j.shm.Ring.LINE;

import io.nm4j.core.driver.Room;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.Native;

/**
 * The writing end of a {@link Ring}. Nothing that the reader stores can move a write outside the
 * ring. Owned by the engine.
 */
final class RingWriter {
  private static final int CLEAR_AHEAD = 4 * LINE;
  private static final int MAX_SPAN = Ring.span(Ring.MAX_PACKET);

  private final long base;
  private final long records;
  private final int capacity;

  /** Where the next record goes. The header there is ours, and empty. */
  private long position;

  /** The furthest that {@link #position} may go, as of our last look at the reader's. */
  private long limit;

  /** How far headers were emptied ahead of need. A hint: a loan may have dirtied them since. */
  private long cleared;

  private boolean corrupt;

  RingWriter(Mapping ring) {
    base = ring.address();
    records = base + Ring.RECORDS;
    capacity = (int) (ring.size() - Ring.RECORDS);
    limit = (long) capacity - LINE;
  }

  /** Lends all the room there is in one piece, up to the largest packet, if that is enough. */
  boolean claim(int minimum, Room room) {
    if (limit - position < 2L * MAX_SPAN && !hasRoom(minimum)) {
      return false;
    }
    if (untilEnd() < Ring.span(minimum)) {
      advance(Ring.WRAP, untilEnd());
    }
    int span = (int) Math.min(limit - position, Math.min(untilEnd(), MAX_SPAN));
    room.set(Native.MEMORY, address(position) + HEADER, span - HEADER);
    return true;
  }

  /** Looks at the reader's position, and says whether a claim would succeed. */
  boolean hasRoom(int minimum) {
    long consumed = Ring.load(base + Ring.CONSUMED);
    long newLimit = consumed + capacity - LINE;
    if (newLimit < limit || consumed > position || consumed % LINE != 0) {
      corrupt = true;
      return false;
    }
    limit = newLimit;
    int span = Ring.span(minimum);
    return limit - position >= (untilEnd() < span ? untilEnd() + span : span);
  }

  /** Whether the reader has claimed a position that it cannot have. */
  boolean isCorrupt() {
    return corrupt;
  }

  /** Shows the reader the first {@code length} bytes of the loan. */
  void publish(int length) {
    advance(length, Ring.span(length));
  }

  /**
   * Empties the next few headers while nobody waits for it, so that publishing the next small
   * packet takes one line from the reader and not two.
   */
  void clearAhead() {
    long end = Math.min(position + CLEAR_AHEAD, limit);
    long next = Math.max(cleared, position) + LINE;
    for (; next <= end; next += LINE) {
      Ring.store(address(next), EMPTY);
    }
    cleared = next - LINE;
  }

  /** Whether the reader wants a doorbell; true once for each time it asked. */
  boolean takeSleepingReader() {
    return Ring.lower(base + Ring.READER_ASLEEP);
  }

  /** Asks for a doorbell when the reader makes room. Fence, then look once more. */
  void fallAsleep() {
    Ring.store(base + Ring.WRITER_ASLEEP, 1);
  }

  void wakeUp() {
    Ring.lower(base + Ring.WRITER_ASLEEP);
  }

  private void advance(long header, int span) {
    long following = address(position + span);
    if (Ring.load(following) != EMPTY) {
      Ring.store(following, EMPTY);
    }
    Ring.store(address(position), header);
    position += span;
  }

  private int untilEnd() {
    return capacity - ((int) position & (capacity - 1));
  }

  private long address(long at) {
    return records + (at & (capacity - 1));
  }
}
