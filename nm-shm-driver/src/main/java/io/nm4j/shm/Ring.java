package io.nm4j.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.ffi.Native;
import java.lang.invoke.VarHandle;

/**
 * The layout of one direction of a link, which a {@link RingWriter} and a {@link RingReader} share.
 *
 * <pre>
 *   0  consumed        the reader's position, published each 64 KiB or eighth of the ring
 *   8  early wrap      set by a reader that lets its writer wrap before the end
 * 128  reader asleep   set by the reader; the writer that clears it sends a doorbell
 * 256  writer asleep   the same, for a writer that waits for space
 * 512  records         a power of two of bytes
 *
 * record, on a 64-byte line:  | header, 8 bytes | packet | unused up to the next line |
 * header:                     0 = nothing yet, -1 = wrap to the start, else the packet's length
 * </pre>
 *
 * <p>Positions count bytes and only grow. The reader polls the header at its position, so a small
 * packet costs one cache miss. The writer zeroes the header after a record before it publishes that
 * record, so old payload is never read as a header.
 */
final class Ring {
  // Two lines apart, because processors fetch lines in pairs.
  static final int CONSUMED = 0;
  static final int EARLY_WRAP_ALLOWED = 8;
  static final int READER_ASLEEP = 128;
  static final int WRITER_ASLEEP = 256;
  static final int RECORDS = 512;

  static final int LINE = 64;
  static final int HEADER = Long.BYTES;
  static final long EMPTY = 0;
  static final long WRAP = -1;

  /** Small enough that the reader copies one chunk while the writer copies the next. */
  static final int MAX_PACKET = 32 * 1024 + LINE - HEADER;

  /** Holds the largest claim, the gap before it and the eighth that the reader has not reported. */
  static final int MIN_CAPACITY = 64 << 10;

  static final int MAX_CAPACITY = 64 << 20;

  /** The most that is queued in a ring that may wrap early, which bounds a message's delay. */
  static final int MAX_QUEUED_BYTES = 1 << 20;

  private static final VarHandle WORD = JAVA_LONG.varHandle().withInvokeExactBehavior();

  private Ring() {}

  static boolean isCapacity(long bytes) {
    return bytes >= MIN_CAPACITY && bytes <= MAX_CAPACITY && Long.bitCount(bytes) == 1;
  }

  /** The bytes that the record of a packet takes. */
  static int span(int packetLength) {
    return (HEADER + packetLength + LINE - 1) & -LINE;
  }

  static long load(long address) {
    return (long) WORD.getAcquire(Native.MEMORY, address);
  }

  static void store(long address, long value) {
    WORD.setRelease(Native.MEMORY, address, value);
  }

  static void storePlain(long address, long value) {
    WORD.set(Native.MEMORY, address, value);
  }

  /** Clears a flag, and returns whether it was set. Does not write the cache line if it was not. */
  static boolean clearFlag(long flag) {
    return load(flag) != 0 && (long) WORD.getAndSet(Native.MEMORY, flag, 0L) != 0;
  }
}
