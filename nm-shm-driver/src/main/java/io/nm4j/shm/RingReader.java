package io.nm4j.shm;

import static io.nm4j.shm.Ring.EMPTY;
import static io.nm4j.shm.Ring.HEADER;

import io.nm4j.ffi.Mapping;
import java.lang.invoke.VarHandle;

/**
 * The reading end of a {@link Ring}. Nothing that the writer stores can move a read outside the
 * ring. Owned by the engine.
 */
final class RingReader {
  /** From {@link #next}: no packet has arrived. */
  static final int NONE = 0;

  /** From {@link #next}: the header is invalid. */
  static final int CORRUPT = -1;

  private final long base;
  private final long records;
  private final int capacity;
  private final int reportInterval;
  private long position;
  private long reported;

  /** The address of the header at {@link #position}, kept so that an idle poll is one load. */
  private long header;

  RingReader(Mapping ring, boolean mayWrapEarly) {
    base = ring.address();
    records = base + Ring.RECORDS;
    capacity = (int) (ring.size() - Ring.RECORDS);
    reportInterval = Math.min(capacity / 8, 64 << 10);
    header = records;
    Ring.store(base + Ring.EARLY_WRAP_ALLOWED, mayWrapEarly ? 1 : 0);
  }

  int capacity() {
    return capacity;
  }

  boolean isEmpty() {
    return Ring.load(header) == EMPTY;
  }

  /** The length of the next packet, or {@link #NONE} or {@link #CORRUPT}. */
  int next() {
    long length = Ring.load(header);
    if (length == Ring.WRAP) {
      advance(untilEnd());
      length = Ring.load(header);
    }
    boolean valid =
        length >= 0
            && length <= Math.min(Ring.MAX_PACKET, untilEnd() - HEADER)
            && length % Long.BYTES == 0;
    return valid ? (int) length : CORRUPT;
  }

  /** The address of the packet that {@link #next} found. */
  long packet() {
    return header + HEADER;
  }

  /**
   * Moves past that packet.
   *
   * @return whether the writer now needs a doorbell
   */
  boolean consume(int length) {
    advance(Ring.span(length));
    if (position - reported < reportInterval) {
      return false;
    }
    reported = position;
    Ring.store(base + Ring.CONSUMED, position);
    // Either a writer that is about to sleep sees this position, or we see its flag.
    VarHandle.fullFence();
    return Ring.clearFlag(base + Ring.WRITER_ASLEEP);
  }

  /** Asks for a doorbell with the next packet. The caller then fences and polls again. */
  void requestDoorbell() {
    Ring.store(base + Ring.READER_ASLEEP, 1);
  }

  void cancelDoorbell() {
    Ring.clearFlag(base + Ring.READER_ASLEEP);
  }

  private void advance(int span) {
    position += span;
    header = records + (position & (capacity - 1));
  }

  private int untilEnd() {
    return (int) (records + capacity - header);
  }
}
