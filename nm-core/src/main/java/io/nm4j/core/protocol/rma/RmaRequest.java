package io.nm4j.core.protocol.rma;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.Request;
import io.nm4j.core.spi.RmaOperation;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One operation on a peer's memory, and how far it has come. Its public methods are for any thread;
 * the rest belongs to the engine.
 */
public final class RmaRequest implements Request {
  final RmaOperation spec;
  final RmaOperation.Handler handler;

  private final RmaEndpoint gate;
  private volatile boolean cancelled;

  /** The parts that must be moved again because their rail failed, or null if none ever had to. */
  private @Nullable ArrayDeque<Range> failedParts;

  private long issued;

  /** Part of an operation's bytes. */
  record Range(long position, int length) {}

  @Nullable BufferRegion region;
  @Nullable Failure failure;
  long result;
  int fragments;

  /** The fragments that have failed since one last succeeded. */
  int failedFragments;

  boolean queued;
  boolean signalled;

  public RmaRequest(RmaEndpoint gate, RmaOperation spec, RmaOperation.Handler handler) {
    this.gate = gate;
    this.spec = spec;
    this.handler = handler;
  }

  @Override
  public void start() {
    gate.start(this);
  }

  @Override
  public boolean withdraw() {
    synchronized (this) {
      cancelled = true;
    }
    gate.cancelled(this);
    return true;
  }

  boolean hasUnissued() {
    return issued < spec.length() || (failedParts != null && !failedParts.isEmpty());
  }

  /** The next part to issue, of at most so many bytes. */
  Range nextPart(int most) {
    Range failed = failedParts == null ? null : failedParts.peek();
    return failed != null
        ? new Range(failed.position, Math.min(most, failed.length))
        : new Range(issued, (int) Math.min(most, spec.length() - issued));
  }

  /** Takes what {@link #nextPart} gave. */
  void issue(Range part) {
    Range failed = failedParts == null ? null : failedParts.poll();
    if (failedParts == null || failed == null) {
      issued += part.length;
    } else if (part.length < failed.length) {
      failedParts.push(new Range(part.position + part.length, failed.length - part.length));
    }
  }

  void issueAgain(Range part) {
    failedParts = failedParts == null ? new ArrayDeque<>() : failedParts;
    failedParts.add(part);
  }

  boolean isCancelled() {
    return cancelled;
  }

  /** Keeps the first reason. */
  void fail(Failure why) {
    failure = Objects.requireNonNullElse(failure, why);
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
