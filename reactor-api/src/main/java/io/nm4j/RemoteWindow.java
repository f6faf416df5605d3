package io.nm4j;

import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.spi.RmaOperation;
import java.lang.foreign.MemorySegment;
import reactor.core.publisher.Mono;

/**
 * A peer's {@link Window}, reached with no help from the peer's program. Safe for any thread, with
 * nothing to close. Offsets are in bytes.
 *
 * <p>Each operation starts when it is subscribed. Those that are in flight together have no order
 * among themselves or with messages: chain them to get one. A put that is cancelled or fails may
 * have been made in part.
 *
 * <p>An operation fails with {@link IndexOutOfBoundsException} outside the window, {@link
 * UnsupportedOperationException} if it would write a read-only one, and {@link
 * IllegalStateException} once the window is closed. The gate carries on.
 */
public final class RemoteWindow {
  private final Gate gate;
  private final WindowHandle handle;

  RemoteWindow(Gate gate, WindowHandle handle) {
    this.gate = gate;
    this.handle = handle;
  }

  /** The size in bytes. */
  public long size() {
    return handle.size();
  }

  /** Whether it allows more than {@code get}. */
  public boolean isWritable() {
    return handle.writable();
  }

  /** Writes a segment, which must not be confined. Completes when the peer's memory holds it. */
  public Mono<Void> put(long offset, MemorySegment source) {
    return move(Operation.WRITE, offset, source);
  }

  /** Writes an array. Completes when the peer's memory holds it. */
  public Mono<Void> put(long offset, byte[] source) {
    return put(offset, MemorySegment.ofArray(source));
  }

  /** Fills a segment, which must not be confined. */
  public Mono<Void> get(long offset, MemorySegment target) {
    return move(Operation.READ, offset, target);
  }

  /** Reads into a new array. */
  public Mono<byte[]> get(long offset, int length) {
    if (offset < 0 || length < 0 || offset > size() - length) {
      return Mono.error(RmaOperation.outside(offset, length, size()));
    }
    return new RmaMono<>(
        gate,
        () -> spec(Operation.READ, offset, MemorySegment.ofArray(new byte[length]), 0, 0),
        (spec, _) -> (byte[]) spec.local().heapBase().orElseThrow());
  }

  /**
   * Adds to the {@code long} at an offset that is a multiple of 8, and emits its old value. This is
   * atomic among all peers' operations, on any drivers. The owner joins in through its gate to
   * itself; its plain accesses to the memory are not covered.
   */
  public Mono<Long> fetchAndAdd(long offset, long delta) {
    return atomic(spec(Operation.ADD, offset, MemorySegment.NULL, delta, 0));
  }

  /**
   * Stores {@code value} if the {@code long} there is {@code expected}, and emits its old value
   * either way. It is atomic as {@link #fetchAndAdd} is.
   */
  public Mono<Long> compareAndSwap(long offset, long expected, long value) {
    return atomic(spec(Operation.SWAP, offset, MemorySegment.NULL, expected, value));
  }

  private Mono<Void> move(Operation operation, long offset, MemorySegment local) {
    RuntimeException refusal = Failures.ofSegment(local, operation == Operation.READ);
    RmaOperation spec = spec(operation, offset, local, 0, 0);
    return refusal != null ? Mono.error(refusal) : new RmaMono<>(gate, () -> spec, (_, _) -> null);
  }

  private Mono<Long> atomic(RmaOperation spec) {
    return new RmaMono<>(gate, () -> spec, (_, old) -> old);
  }

  private RmaOperation spec(
      Operation operation, long offset, MemorySegment local, long operand, long swap) {
    return new RmaOperation(operation, handle.id(), offset, local, operand, swap);
  }
}
