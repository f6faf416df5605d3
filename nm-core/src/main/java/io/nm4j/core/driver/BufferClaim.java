package io.nm4j.core.driver;

import java.lang.foreign.MemorySegment;

/** The memory that a {@link Link} reserves for one packet. Reused; owned by the engine. */
public final class BufferClaim {
  private MemorySegment memory = MemorySegment.NULL;
  private long offset;
  private int capacity;

  /** Describes native memory. The offset and the capacity are multiples of 8. */
  @SuppressWarnings("MemorySegmentReferenceEquality")
  public void set(MemorySegment memory, long offset, int capacity) {
    // A reference store costs a fence under G1, and the memory seldom changes.
    if (this.memory != memory) {
      this.memory = memory;
    }
    this.offset = offset;
    this.capacity = capacity;
  }

  public MemorySegment memory() {
    return memory;
  }

  public long offset() {
    return offset;
  }

  public int capacity() {
    return capacity;
  }
}
