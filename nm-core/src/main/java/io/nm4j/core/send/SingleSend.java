package io.nm4j.core.send;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send of one message, read from the caller's memory with checked access. */
public abstract non-sealed class SingleSend extends Send {
  private final byte @Nullable [] array;
  private final MemorySegment segment;

  protected SingleSend(Outbox outbox, int space, long tag, boolean urgent, byte[] message) {
    super(outbox, space, tag, urgent);
    array = message;
    segment = MemorySegment.NULL;
  }

  /** Takes a segment that any thread may read. */
  protected SingleSend(Outbox outbox, int space, long tag, boolean urgent, MemorySegment message) {
    super(outbox, space, tag, urgent);
    array = null;
    segment = message;
  }

  @Override
  final long next() {
    return array != null ? array.length : segment.byteSize();
  }

  @Override
  final void copyWhole(byte[] target, int offset, int length) {
    if (array != null) {
      System.arraycopy(array, 0, target, offset, length);
    } else {
      MemorySegment.copy(segment, JAVA_BYTE, 0, target, offset, length);
    }
  }

  @Override
  final void copy(long from, MemorySegment memory, long offset, int length) {
    if (array != null) {
      MemorySegment.copy(array, (int) from, memory, JAVA_BYTE, offset, length);
    } else {
      MemorySegment.copy(segment, from, memory, offset, length);
    }
  }

  @Override
  final MemorySegment segment() {
    return segment;
  }

  @Override
  final boolean advance() {
    return true;
  }
}
