package io.nm4j.core.protocol.rma;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.Request;
import io.nm4j.core.spi.RmaOperation;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One operation on a peer's memory, and how far it has come. Its public methods are for any thread;
 * the rest belongs to the engine.
 */
public final class RmaRequest implements Request {
  final RmaOperation spec;
  final RmaOperation.Handler handler;

  private final RmaInitiator initiator;
  private volatile boolean cancelled;

  @Nullable BufferRegion region;
  @Nullable Failure failure;
  long issued;
  long result;
  int fragments;
  boolean queued;
  boolean signalled;

  public RmaRequest(RmaInitiator initiator, RmaOperation spec, RmaOperation.Handler handler) {
    this.initiator = initiator;
    this.spec = spec;
    this.handler = handler;
  }

  @Override
  public void start() {
    initiator.start(this);
  }

  @Override
  public boolean withdraw() {
    synchronized (this) {
      cancelled = true;
    }
    initiator.cancelled(this);
    return true;
  }

  boolean isCancelled() {
    return cancelled;
  }

  boolean isStopped() {
    return cancelled || failure != null;
  }

  /** Copies to or from the caller's memory, and returns whether that could be done. */
  synchronized boolean copy(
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
