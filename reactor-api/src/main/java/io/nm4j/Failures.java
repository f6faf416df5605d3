package io.nm4j;

import io.nm4j.core.spi.Failure;
import io.nm4j.flow.Signals;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;

/** Turns what went wrong into the exception that a user sees. */
final class Failures {
  private static final Thread OTHER_THREAD = neverStarted();

  @SuppressWarnings("StaticAssignmentOfThrowable") // For when no exception can be allocated.
  private static final Throwable LOST_WITHOUT_HEAP = new PeerLostException();

  private Failures() {}

  /** A new exception each time, since Reactor adds to the ones that pass through it. */
  static Throwable of(Failure failure) {
    failure.markReported();
    try {
      return newException(failure);
    } catch (OutOfMemoryError full) {
      if (failure.kind() != Failure.Kind.LOST) {
        throw full;
      }
      return LOST_WITHOUT_HEAP;
    }
  }

  /** Makes, while there is heap, what is needed to report a loss when there is none. */
  static void prepare() {
    Signals.prepare();
  }

  private static Throwable newException(Failure failure) {
    return switch (failure.kind()) {
      case CLOSED -> new GateClosedException(failure.message());
      case LOST ->
          new PeerLostException(
              failure.message(),
              failure.cause(),
              failure.detail() != null && failure.detail().isRefusal());
      case ABORTED -> new ConnectionAbortedException(failure.message());
      case OUTCOME_UNKNOWN -> new AtomicOutcomeUnknownException(failure.message());
      case LIMIT -> new LimitExceededException(failure.message());
      case TOO_SMALL -> new SegmentTooSmallException(failure.message(), failure.needed());
      case CALLER -> Objects.requireNonNull(failure.cause());
    };
  }

  static RuntimeException unchecked(Failure failure) {
    return Exceptions.propagate(of(failure));
  }

  /** The error that ends a stream, or null if it simply completes. */
  static @Nullable Throwable ofStream(Failure failure) {
    return failure.kind() == Failure.Kind.CLOSED ? null : of(failure);
  }

  /** Not a virtual thread, since the first of those starts threads that the whole JVM shares. */
  private static Thread neverStarted() {
    Thread thread = Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(() -> {});
    thread.setContextClassLoader(null);
    return thread;
  }

  /** Why the progress thread could not use a segment, or null if it can. */
  static @Nullable IllegalArgumentException ofSegment(MemorySegment segment, boolean written) {
    if (!segment.isAccessibleBy(OTHER_THREAD)) {
      return new IllegalArgumentException(
          "the memory belongs to a confined arena, which the progress thread cannot touch;"
              + " allocate it from Arena.ofShared() or Arena.ofAuto()");
    }
    return written && segment.isReadOnly()
        ? new IllegalArgumentException("cannot write into a read-only segment")
        : null;
  }
}
