package io.nm4j.core.protocol;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/** The bytes of one message, read from the caller's memory with checked access. */
sealed interface Payload {
  /** Takes a {@code byte[]}, a segment, or an array of segments. */
  static Payload of(Object message) {
    return switch (message) {
      case byte[] array -> new InArray(array, array.length, array);
      case MemorySegment[] parts -> new Gathered(parts);
      default -> new InSegment((MemorySegment) message);
    };
  }

  long length();

  /** Throws {@link IllegalStateException} if the source's arena is closed. */
  void copy(long from, MemorySegment target, long offset, int length);

  /**
   * The start of an array.
   *
   * @param element what a publisher emitted for this message
   */
  @SuppressWarnings("ArrayRecordComponent")
  record InArray(byte[] array, long length, Object element) implements Payload {
    @Override
    public void copy(long from, MemorySegment target, long offset, int length) {
      MemorySegment.copy(array, (int) from, target, JAVA_BYTE, offset, length);
    }
  }

  record InSegment(MemorySegment segment) implements Payload {
    @Override
    public long length() {
      return segment.byteSize();
    }

    @Override
    public void copy(long from, MemorySegment target, long offset, int length) {
      MemorySegment.copy(segment, from, target, offset, length);
    }
  }

  /** Several segments, one after another. Copying in order takes time linear in their number. */
  final class Gathered implements Payload {
    private final MemorySegment[] parts;
    private final long length;
    private int part;
    private long partStart;

    Gathered(MemorySegment[] parts) {
      this.parts = parts;
      long sum = 0;
      for (MemorySegment each : parts) {
        sum += each.byteSize();
      }
      length = sum;
    }

    @Override
    public long length() {
      return length;
    }

    @Override
    public void copy(long from, MemorySegment target, long offset, int length) {
      if (from < partStart) {
        part = 0;
        partStart = 0;
      }
      for (long at = from, end = from + length; at < end; ) {
        long partEnd = partStart + parts[part].byteSize();
        if (at < partEnd) {
          long count = Math.min(end, partEnd) - at;
          MemorySegment.copy(parts[part], at - partStart, target, offset + at - from, count);
          at += count;
        } else {
          part++;
          partStart = partEnd;
        }
      }
    }
  }
}
