package io.nm4j.shm;

import static io.nm4j.shm.Ring.EMPTY;
import static io.nm4j.shm.Ring.HEADER;
import static io.nm4j.shm.Ring.LINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.ffi.Mapping;
import io.nm4j.ffi.Native;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The writing end of a {@link Ring}. Nothing that the reader stores can move a write outside the
 * ring. Owned by the engine.
 */
final class RingWriter {
  /** Up to here, copying word by word is over before a bulk copy has begun. */
  private static final int FEW_BYTES = LINE - HEADER;

  private static final VarHandle ARRAY_WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final int CLEAR_AHEAD = 4 * LINE;
  private static final int MAX_SPAN = Ring.span(Ring.MAX_PACKET);

  private final long base;
  private final long records;
  private final int capacity;
  private final LongSupplier clock;

  /** Made when the ring has first been used far enough to need it. */
  private @Nullable LapSampler sampler;

  private int maxSpan = MAX_SPAN;

  /** Where the next record goes. The header there is ours, and empty. */
  private long position;

  /** The furthest that {@link #position} may go, given {@link #consumed}. */
  private long limit;

  /** How far headers were zeroed in advance. Only a hint: a claim may have overwritten them. */
  private long cleared;

  /** The reader's position when it was last read. */
  private long consumed;

  /** The position at which to ask the sampler next, and the packets published since the last. */
  private long checkpoint = (long) LapSampler.SHORTEST_LAP - MAX_SPAN;

  private int packets;

  /** Whether the next claim starts a new lap. */
  private boolean wrapDue;

  /** The range that the last wrap skipped. It takes up positions, but holds no data. */
  private long gapStart;

  private int gap;
  private boolean corrupt;

  RingWriter(Mapping ring, LongSupplier clock) {
    this.clock = clock;
    base = ring.address();
    records = base + Ring.RECORDS;
    capacity = (int) (ring.size() - Ring.RECORDS);
    limit = Math.min(capacity - LINE, Ring.MAX_QUEUED_BYTES);
  }

  /** Claims the contiguous free space, up to the largest packet, if it is at least the minimum. */
  boolean claim(int minimum, BufferClaim claim) {
    if (position >= checkpoint) {
      sample();
    }
    if ((wrapDue || limit - position < 2L * MAX_SPAN) && !hasSpace(minimum)) {
      return false;
    }
    if (wrapDue || untilEnd() < Ring.span(minimum)) {
      wrap();
    }
    int span = (int) Math.min(limit - position, Math.min(untilEnd(), maxSpan));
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
    int span = Ring.span(minimum);
    int skipped = wrapDue || untilEnd() < span ? untilEnd() : 0;
    long queued = (long) Ring.MAX_QUEUED_BYTES + skipped + (consumed <= gapStart ? gap : 0);
    limit = consumed + Math.min(capacity - LINE, mayWrapEarly() ? queued : capacity);
    return limit - position >= skipped + span;
  }

  /** Whether the reader has published an impossible position. */
  boolean isCorrupt() {
    return corrupt;
  }

  /** Fills the claim. Native.MEMORY is a constant, so these accesses need no checks. */
  void copyIn(byte[] packet, int length) {
    long at = address(position) + HEADER;
    if (length > FEW_BYTES) {
      MemorySegment.copy(packet, 0, Native.MEMORY, JAVA_BYTE, at, length);
      return;
    }
    for (long i = 0; i < length; i += Long.BYTES) {
      Ring.storePlain(at + i, (long) ARRAY_WORD.get(packet, (int) i));
    }
  }

  /** Publishes the first {@code length} bytes of the claim. */
  void publish(int length) {
    packets++;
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

  /** Runs one packet short of each multiple of the shortest lap, so that no lap is overshot. */
  private void sample() {
    int lapBytes = (int) (checkpoint & (capacity - 1)) + MAX_SPAN;
    checkpoint += LapSampler.SHORTEST_LAP;
    if (mayWrapEarly()) {
      sampler = sampler == null ? new LapSampler(capacity, clock) : sampler;
      wrapDue = sampler.shouldWrap(lapBytes, packets);
      maxSpan = Ring.span(sampler.packetBytes());
    }
    packets = 0;
  }

  private void wrap() {
    wrapDue = false;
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
      checkpoint = position + LapSampler.SHORTEST_LAP - MAX_SPAN;
    }
  }

  private int untilEnd() {
    return capacity - ((int) position & (capacity - 1));
  }

  private long address(long at) {
    return records + (at & (capacity - 1));
  }
}
