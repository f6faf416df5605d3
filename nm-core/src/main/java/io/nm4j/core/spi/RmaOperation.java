package io.nm4j.core.spi;

import io.nm4j.core.driver.Rdma;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One operation on a peer's window. Immutable.
 *
 * @param local the bytes to write or the place to read into; unused by an atomic operation
 * @param operand the value to add, or to compare with
 */
public record RmaOperation(
    Rdma.Operation kind, long window, long offset, MemorySegment local, long operand, long swap) {
  /** The engine calls these methods, which must not throw. */
  public interface Handler {
    /** Null means success. Called once at most, and never after a cancel. */
    void finished(@Nullable Failure failure, long oldValue);

    /** No device touches the local memory any more, whether it was cancelled or not. */
    default void memoryReleased() {}
  }

  public static IndexOutOfBoundsException outside(long offset, long length, long size) {
    return new IndexOutOfBoundsException(
        "%d bytes at offset %d are outside a window of %d bytes".formatted(length, offset, size));
  }

  public boolean isAtomic() {
    return kind == Rdma.Operation.ADD || kind == Rdma.Operation.SWAP;
  }

  public long length() {
    return isAtomic() ? Long.BYTES : local.byteSize();
  }
}
