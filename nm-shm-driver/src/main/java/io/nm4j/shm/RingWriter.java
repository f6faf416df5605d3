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
  private final WrapPolicy wrapPolicy;

  /** Where the next record goes. The header there is ours, and empty. */
  private long position;

  /** The furthest that {@link #position} may go, given {@link #consumed}. */
  private long limit;

  /** How far headers were zeroed in advance. Only a hint: a claim may have overwritten them. */
  private long cleared;

  /** The reader's position when it was last read. */
  private long consumed;

  /** The position at which to decide on an early wrap. */
  private long earlyWrapAt;

  /** The range that the last wrap skipped. It takes up positions, but holds no data. */
  private long gapStart;

  private int gap;
  private boolean corrupt;

  RingWriter(Mapping ring, LongSupplier clock) {
    wrapPolicy = new WrapPolicy(clock);
    base = ring.address();
    records = base + Ring.RECORDS;
    capacity = (int) (ring.size() - Ring.RECORDS);
    limit = Math.min(capacity - LINE, Ring.MAX_QUEUED_BYTES);
    earlyWrapAt = capacity >= Ring.LARGE_CAPACITY ? Ring.EARLY_WRAP_BYTES : Long.MAX_VALUE;
  }

  /** Claims the contiguous free space, up to the largest packet, if it is at least the minimum. */
  boolean claim(int minimum, BufferClaim claim) {
    if (position >= earlyWrapAt) {
      considerEarlyWrap();
    }
    if (limit - position < 2L * MAX_SPAN && !hasSpace(minimum)) {
      return false;
    }
    if (untilEnd() < Ring.span(minimum)) {
      wrap();
    }
    int span = (int) Math.min(limit - position, Math.min(untilEnd(), MAX_SPAN));
    claim.set(Native.MEMORY, address(position) + HEADER, span - HEADER);
    return true;
  }

  /** Reads the reader's position, and says whether a claim would succeed. */
  boolean hasSpace(int minimum) {
    long reported = Ring.load(base + Ring.CONSUMED);
    if (reported < consumed || reported > position || reported % LINE != 0) {
      corrupt = true;
      return false;
    }
    consumed = reported;
    long queued = Ring.MAX_QUEUED_BYTES + (consumed <= gapStart ? (long) gap : 0);
    limit = consumed + Math.min(capacity - LINE, mayWrapEarly() ? queued : capacity);
    int span = Ring.span(minimum);
    return limit - position >= (untilEnd() < span ? untilEnd() + span : span);
  }

  /** Whether the reader has published an impossible position. */
  boolean isCorrupt() {
    return corrupt;
  }

  /** Publishes the first {@code length} bytes of the claim. */
  void publish(int length) {
    advance(length, Ring.span(length));
  }

  /**
   * Zeroes the next few headers off the critical path, so that publishing the next small packet
   * takes one cache line from the reader and not two.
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
  boolean takeDoorbellRequest() {
    return Ring.clearFlag(base + Ring.READER_ASLEEP);
  }

  /** Asks for a doorbell when the reader frees space. The caller then fences and checks again. */
  void requestDoorbell() {
    Ring.store(base + Ring.WRITER_ASLEEP, 1);
  }

  void cancelDoorbell() {
    Ring.clearFlag(base + Ring.WRITER_ASLEEP);
  }

  private boolean mayWrapEarly() {
    return Ring.load(base + Ring.EARLY_WRAP_ALLOWED) != 0;
  }

  private void considerEarlyWrap() {
    long passStart = position & -capacity;
    earlyWrapAt = passStart + capacity + Ring.EARLY_WRAP_BYTES;
    boolean startIsFree = consumed - passStart >= 2L * MAX_SPAN;
    if (mayWrapEarly() && startIsFree && !wrapPolicy.shouldUseWholeRing(records)) {
      wrap();
      // Forces the claim to read the reader's position again.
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
      wrapPolicy.begin();
    }
  }

  private int untilEnd() {
    return capacity - ((int) position & (capacity - 1));
  }

  private long address(long at) {
    return records + (at & (capacity - 1));
  }
}
