package io.nm4j.shm;

import static io.nm4j.shm.Ring.EMPTY;
import static io.nm4j.shm.Ring.HEADER;
import static io.nm4j.shm.Ring.LINE;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.Native;
import java.util.function.LongSupplier;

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
  private final Laps laps;

  /** Where the next record goes. The header there is ours, and empty. */
  private long position;

  /** The furthest that {@link #position} may go, as of our last look at the reader's. */
  private long limit;

  /** How far headers were emptied ahead of need. A hint: a loan may have dirtied them since. */
  private long cleared;

  /** The reader's position at our last look. */
  private long consumed;

  /** Where the short lap ends. */
  private long turn;

  /** The stretch that the last wrap left out. It takes up positions, but queues nothing. */
  private long gapStart;

  private int gap;
  private boolean corrupt;

  RingWriter(Mapping ring, LongSupplier clock) {
    laps = new Laps(clock);
    base = ring.address();
    records = base + Ring.RECORDS;
    capacity = (int) (ring.size() - Ring.RECORDS);
    limit = Math.min(capacity - LINE, Ring.ELASTIC_DEPTH);
    turn = capacity >= Ring.LONG_LAP ? Ring.SHORT_LAP : Long.MAX_VALUE;
  }

  /** Lends all the room there is in one piece, up to the largest packet, if that is enough. */
  boolean claim(int minimum, BufferClaim claim) {
    if (position >= turn) {
      endShortLap();
    }
    if (limit - position < 2L * MAX_SPAN && !hasRoom(minimum)) {
      return false;
    }
    if (untilEnd() < Ring.span(minimum)) {
      wrap();
    }
    int span = (int) Math.min(limit - position, Math.min(untilEnd(), MAX_SPAN));
    claim.set(Native.MEMORY, address(position) + HEADER, span - HEADER);
    return true;
  }

  /** Looks at the reader's position, and says whether a claim would succeed. */
  boolean hasRoom(int minimum) {
    long reported = Ring.load(base + Ring.CONSUMED);
    if (reported < consumed || reported > position || reported % LINE != 0) {
      corrupt = true;
      return false;
    }
    consumed = reported;
    long queued = Ring.ELASTIC_DEPTH + (consumed <= gapStart ? (long) gap : 0);
    limit = consumed + Math.min(capacity - LINE, isElastic() ? queued : capacity);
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

  private boolean isElastic() {
    return Ring.load(base + Ring.ELASTIC) != 0;
  }

  private void endShortLap() {
    long lapStart = position & -capacity;
    turn = lapStart + capacity + Ring.SHORT_LAP;
    boolean startIsFree = consumed - lapStart >= 2L * MAX_SPAN;
    if (isElastic() && startIsFree && !laps.shouldGoOn(records)) {
      wrap();
      // Makes the claim look again.
      limit = position;
    }
  }

  private void wrap() {
    gapStart = position;
    gap = untilEnd();
    advance(Ring.WRAP, gap);
  }

  private void advance(long header, int span) {
    long following = address(position + span);
    if (Ring.load(following) != EMPTY) {
      Ring.store(following, EMPTY);
    }
    Ring.store(address(position), header);
    position += span;
    if (following == records) {
      laps.begin();
    }
  }

  private int untilEnd() {
    return capacity - ((int) position & (capacity - 1));
  }

  private long address(long at) {
    return records + (at & (capacity - 1));
  }
}
