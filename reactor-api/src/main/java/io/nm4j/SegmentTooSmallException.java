package io.nm4j;

/** The segment given to {@code receiveInto} cannot hold the next message, which stays queued. */
public final class SegmentTooSmallException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  private final long needed;

  /** For a test that stands in for nm4j. */
  public SegmentTooSmallException(String message, long needed) {
    super(message);
    this.needed = needed;
  }

  /** The length of the message, in bytes. */
  public long needed() {
    return needed;
  }
}
