package io.nm4j.rsocket;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.Objects;

/** How a transport treats each of its connections. Immutable: each setter returns a copy. */
public final class TransportOptions {
  /** Frames are copied out at once, and for so short a life a pool costs more than it saves. */
  private static final TransportOptions DEFAULTS =
      new TransportOptions(64 << 20, true, new UnpooledByteBufAllocator(false, true));

  private static final long SMALLEST_QUEUE = 64 << 10;

  final long maxQueuedBytes;
  final boolean pacing;
  final ByteBufAllocator allocator;

  private TransportOptions(long maxQueuedBytes, boolean pacing, ByteBufAllocator allocator) {
    this.maxQueuedBytes = maxQueuedBytes;
    this.pacing = pacing;
    this.allocator = allocator;
  }

  /** A queue of 64 MiB, pacing, and unpooled heap buffers. */
  public static TransportOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Caps the frames that wait to be sent on one connection. RSocket cannot be told to wait, so a
   * frame past the cap ends the connection with an error that names it.
   *
   * @throws IllegalArgumentException below 64 KiB
   */
  public TransportOptions maxQueuedBytes(long bytes) {
    if (bytes < SMALLEST_QUEUE) {
      throw new IllegalArgumentException(
          "maxQueuedBytes is %d, and must be at least %d".formatted(bytes, SMALLEST_QUEUE));
    }
    return new TransportOptions(bytes, pacing, allocator);
  }

  /**
   * Sets whether a peer's large demand reaches this side's streams in portions, as fast as their
   * frames leave. Turn it off only for sources that cannot take back-pressure.
   */
  public TransportOptions pacing(boolean on) {
    return new TransportOptions(maxQueuedBytes, on, allocator);
  }

  /** Sets what RSocket builds its outbound frames with. */
  public TransportOptions allocator(ByteBufAllocator allocator) {
    return new TransportOptions(maxQueuedBytes, pacing, Objects.requireNonNull(allocator));
  }
}
