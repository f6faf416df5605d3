package io.nm4j.core.spi;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A set of messages that receives can be made for. Safe for any thread. */
public interface Selector {
  /**
   * Makes a receive with no demand.
   *
   * @param target where the engine copies each message before it calls the handler, or null
   */
  ReceiveRequest newReceive(@Nullable MemorySegment target, ReceiveHandler handler);
}
