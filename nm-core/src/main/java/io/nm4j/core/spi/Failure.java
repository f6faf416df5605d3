package io.nm4j.core.spi;

import org.jspecify.annotations.Nullable;

/** Why an operation cannot go on. Safe for any thread. */
public final class Failure {
  /** The kinds, one for each exception that a user sees. */
  public enum Kind {
    /** The gate or its node was closed, by either side. */
    CLOSED,
    /** The peer died, was cut off, could not be reached or broke the protocol. */
    LOST,
    /** A connection was ended with an error, by either side. */
    ABORTED,
    /** An atomic operation may or may not have been applied. */
    OUTCOME_UNKNOWN,
    LIMIT,
    TOO_SMALL,
    /** The caller's own code or memory threw {@link #cause}. */
    CALLER
  }

  private final Kind kind;
  private final String message;
  private final long needed;
  private final @Nullable Throwable cause;
  private @Nullable ConnectFailure detail;
  private volatile boolean reported;

  private Failure(Kind kind, String message, long needed, @Nullable Throwable cause) {
    this.kind = kind;
    this.message = message;
    this.needed = needed;
    this.cause = cause;
  }

  public static Failure closed(String message) {
    return new Failure(Kind.CLOSED, message, 0, null);
  }

  public static Failure aborted(String message) {
    return new Failure(Kind.ABORTED, message, 0, null);
  }

  public static Failure lost(String message) {
    return lost(message, null);
  }

  public static Failure lost(String message, @Nullable Throwable cause) {
    return new Failure(Kind.LOST, message, 0, cause);
  }

  /** A loss, with its causes if the gate never connected. */
  public static Failure unreachable(String message, @Nullable ConnectFailure detail) {
    Failure failure = lost(message);
    failure.detail = detail;
    return failure;
  }

  public static Failure outcomeUnknown(String message) {
    return new Failure(Kind.OUTCOME_UNKNOWN, message, 0, null);
  }

  public static Failure limit(String message) {
    return new Failure(Kind.LIMIT, message, 0, null);
  }

  public static Failure tooSmall(long capacity, long needed) {
    String message =
        "the segment holds %d bytes, but the message needs %d; it is still queued"
            .formatted(capacity, needed);
    return new Failure(Kind.TOO_SMALL, message, needed, null);
  }

  public static Failure caller(Throwable cause) {
    return new Failure(Kind.CALLER, cause.toString(), 0, cause);
  }

  public Kind kind() {
    return kind;
  }

  public String message() {
    return message;
  }

  /** For {@link Kind#TOO_SMALL}, the length of the message. */
  public long needed() {
    return needed;
  }

  public @Nullable Throwable cause() {
    return cause;
  }

  public @Nullable ConnectFailure detail() {
    return detail;
  }

  /** Records that a user has been told, so that closing need not tell them again. */
  public void markReported() {
    reported = true;
  }

  public boolean reported() {
    return reported;
  }

  @Override
  public String toString() {
    return kind + ": " + message;
  }
}
