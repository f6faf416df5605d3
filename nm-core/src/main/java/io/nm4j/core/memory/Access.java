package io.nm4j.core.memory;

import io.nm4j.core.driver.Rdma.Operation;
import io.nm4j.core.failure.Failure;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One operation on a peer's memory. Its public methods are for any thread; the engine calls the
 * protected ones, which must not throw.
 */
public abstract class Access {
  /**
   * What to do.
   *
   * @param local the bytes to write or the place to read into; unused by an atomic operation
   * @param operand the value to add, or to compare with
   */
  public record Spec(
      Operation operation, long window, long offset, MemorySegment local, long operand, long swap) {
    boolean isAtomic() {
      return operation == Operation.ADD || operation == Operation.SWAP;
    }

    long length() {
      return isAtomic() ? Long.BYTES : local.byteSize();
    }
  }

  final Spec spec;
  private final Accesses accesses;
  private volatile boolean cancelled;

  // The rest belongs to the engine.
  @Nullable Region region;
  @Nullable Failure failure;
  long issued;
  long result;
  int pieces;
  boolean queued;
  boolean signalled;

  protected Access(Accesses accesses, Spec spec) {
    this.accesses = accesses;
    this.spec = spec;
  }

  public static IndexOutOfBoundsException outside(long offset, long length, long size) {
    return new IndexOutOfBoundsException(
        "%d bytes at offset %d are outside a window of %d bytes".formatted(length, offset, size));
  }

  /** The operation is over. Called once at most, and never after a cancel. */
  protected abstract void finished(@Nullable Failure failure, long oldValue);

  /** No device touches the local memory for it any more, whether it was cancelled or not. */
  protected void quiet() {}

  public final void start() {
    accesses.start(this);
  }

  /**
   * Cancels. Once this returns the engine leaves the local memory alone, though a device may not.
   */
  public final void withdraw() {
    synchronized (this) {
      cancelled = true;
    }
    accesses.cancelled(this);
  }

  final boolean isCancelled() {
    return cancelled;
  }

  final boolean isStopped() {
    return cancelled || failure != null;
  }

  /** Copies to or from the caller's memory, and returns whether that could be done. */
  final synchronized boolean copy(
      MemorySegment from, long fromOffset, MemorySegment to, long toOffset, int length) {
    if (isStopped()) {
      return false;
    }
    try {
      MemorySegment.copy(from, fromOffset, to, toOffset, length);
      return true;
    } catch (IllegalStateException closedArena) {
      failure = Failure.caller(closedArena);
      return false;
    }
  }
}
