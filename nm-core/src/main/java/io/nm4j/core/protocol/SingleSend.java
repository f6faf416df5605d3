package io.nm4j.core.protocol;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.core.spi.Completion;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send of one message, read from the caller's memory with checked access. */
public final class SingleSend extends PostedSend {
  private final byte @Nullable [] array;
  private final MemorySegment segment;

  /** Takes a {@code byte[]}, or a segment that any thread may read. */
  public SingleSend(
      GateProtocols gate, int space, long tag, boolean urgent, Object message, Completion done) {
    super(gate, space, tag, urgent, done);
    array = message instanceof byte[] bytes ? bytes : null;
    segment = array == null ? (MemorySegment) message : MemorySegment.NULL;
  }

  @Override
  long nextLength() {
    return array != null ? array.length : segment.byteSize();
  }

  @Override
  void copyWhole(byte[] target, int offset, int length) {
    if (array != null) {
      System.arraycopy(array, 0, target, offset, length);
    } else {
      MemorySegment.copy(segment, JAVA_BYTE, 0, target, offset, length);
    }
  }

  @Override
  void copy(long from, MemorySegment memory, long offset, int length) {
    if (array != null) {
      MemorySegment.copy(array, (int) from, memory, JAVA_BYTE, offset, length);
    } else {
      MemorySegment.copy(segment, from, memory, offset, length);
    }
  }

  @Override
  MemorySegment segment() {
    return segment;
  }
}
