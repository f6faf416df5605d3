package io.nm4j.ranks.schedule;

import java.lang.foreign.MemorySegment;

/** Where the parts that a rank receives go. */
public interface Destination {
  /** The memory for a part. If it has another length than the part, the call fails. */
  MemorySegment place(int part, long length);

  /** The memory for the part that stays on its rank, which may be that very part. */
  default MemorySegment placeOwn(int part, MemorySegment own) {
    return place(part, own.byteSize());
  }
}
