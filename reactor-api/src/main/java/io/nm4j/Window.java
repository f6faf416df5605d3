package io.nm4j;

import io.nm4j.core.spi.AllocatedBuffer;
import reactor.core.publisher.Mono;

/**
 * A {@link RegisteredBuffer} as peers may reach it. Safe for any thread. It lasts until it, its
 * buffer or its node is closed.
 */
public final class Window implements AutoCloseable {
  private final Node node;
  private final AllocatedBuffer.Window exposure;
  private final WindowHandle handle;

  Window(Node node, AllocatedBuffer.Window exposure, long size, boolean writable) {
    this.node = node;
    this.exposure = exposure;
    handle = new WindowHandle(node.engine().id(), exposure.id(), size, writable);
  }

  /** A few bytes to send to peers, who pass them to {@link Gate#window}. */
  public byte[] handle() {
    return handle.encode();
  }

  /**
   * Ends peers' access when subscribed, and completes when none of them can touch the memory
   * through this window. A peer that has used it over RDMA must agree first, or lose its gate.
   */
  public Mono<Void> revoke() {
    return Mono.fromFuture(exposure::revoke, true);
  }

  /**
   * Revokes the window, and waits for that for {@code peer.timeout} at most. From a callback it
   * does not wait. It may be called again.
   */
  @Override
  public void close() {
    CloseSignal.awaitBriefly(exposure.revoke(), node.engine());
  }
}
