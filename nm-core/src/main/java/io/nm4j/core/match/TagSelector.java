package io.nm4j.core.match;

import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.Selector;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The messages whose tag equals {@code value} in the bits of {@code mask}.
 *
 * @param table one gate's table, or null for any gate
 * @param pinned the one stream, if it is a {@link PinnedStream}'s
 */
public record TagSelector(
    Matcher matcher,
    @Nullable ReceiveTable table,
    @Nullable ReceiveStream pinned,
    int space,
    long value,
    long mask)
    implements Selector {
  @Override
  public ReceiveRequest newReceive(@Nullable MemorySegment target, ReceiveHandler handler) {
    return new PostedReceive(this, target, handler);
  }

  boolean isExact() {
    return mask == -1;
  }

  boolean matches(ReceiveStream stream) {
    return stream.space == space && ((stream.tag ^ value) & mask) == 0;
  }

  /** The stream of an exact selector of this gate. */
  ReceiveStream streamIn(ReceiveTable gate) {
    return pinned != null ? pinned : gate.stream(space, value);
  }
}
