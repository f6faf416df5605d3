package io.nm4j.core.driver;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** How a link on one host lets its peer map memory. Owned by the engine. */
public interface MemorySharing {
  /** The most files that a peer may have shared and not revoked. */
  int LIMIT = 1024;

  /** Passes a sealed memory file, ahead of any later packet. False if it cannot be sent now. */
  boolean share(long id, int file);

  /** Maps what the peer shared, until {@link #unmap} or the link's end. Null if that fails. */
  @Nullable MemorySegment map(long id);

  void unmap(long id);
}
