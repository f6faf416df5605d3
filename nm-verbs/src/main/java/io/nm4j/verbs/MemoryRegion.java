package io.nm4j.verbs;

import java.lang.foreign.MemorySegment;

/** Registered memory. Requests, local or remote, name its bytes by their virtual addresses. */
public interface MemoryRegion extends Resource {
  MemorySegment memory();

  int localKey();

  int remoteKey();
}
