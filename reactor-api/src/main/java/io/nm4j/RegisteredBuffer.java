package io.nm4j;

import io.nm4j.core.spi.AllocatedBuffer;
import java.lang.foreign.MemorySegment;
import reactor.core.publisher.Mono;

/**
 * Native memory that devices and local peers can reach, from {@link Node#allocate}. Safe for any
 * thread. Whoever allocates it must close it; it outlives its node until then.
 *
 * <p>Pass its {@link #segment}, or any slice of that, wherever a segment is taken. A large message
 * between two such buffers moves by RDMA with no copy, and one from such a buffer moves over shared
 * memory with one. A peer that is sent part of a buffer is given the means to reach all of it.
 */
public final class RegisteredBuffer implements AutoCloseable {
  private final Node node;
  private final AllocatedBuffer region;
  private volatile boolean closed;

  RegisteredBuffer(Node node, AllocatedBuffer region) {
    this.node = node;
    this.region = region;
  }

  /** The memory. Once the buffer is closed and idle, any access throws. */
  public MemorySegment segment() {
    return region.segment();
  }

  /**
   * Lets peers read this buffer.
   *
   * @throws IllegalStateException if it is closed
   */
  public Window exposeReadOnly() {
    return expose(false);
  }

  /**
   * Lets peers read and write this buffer, and make atomic operations on it.
   *
   * @throws IllegalStateException if it is closed
   */
  public Window exposeWritable() {
    return expose(true);
  }

  /**
   * Completes when no operation of this node uses the buffer. A device may still be writing when a
   * receive or a get is cancelled or fails, so wait for this before reusing the memory then. Peers
   * that use a window do not count: close the window for that.
   */
  public Mono<Void> onIdle() {
    return Mono.fromFuture(region::idle);
  }

  /**
   * Closes its windows as {@link Window#close} does, and frees the memory once it is idle.
   * Operations that are under way finish first. It may be called again.
   */
  @Override
  public void close() {
    closed = true;
    CloseSignal.awaitBriefly(region.close(), node.engine());
  }

  @Override
  public String toString() {
    return "RegisteredBuffer[" + segment().byteSize() + " bytes]";
  }

  private Window expose(boolean writable) {
    if (closed) {
      throw new IllegalStateException("the buffer is closed");
    }
    return new Window(node, region.expose(writable), segment().byteSize(), writable);
  }
}
