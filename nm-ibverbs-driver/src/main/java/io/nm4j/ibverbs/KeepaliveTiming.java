package io.nm4j.ibverbs;

/**
 * Divides {@code peer.timeout} among the steps that detect a dead peer.
 *
 * <pre>
 * last completion   keepalive                            failure   reported
 *        |-- 2 ticks ---|-------- at most 7 ticks ---------|- grace -|
 * </pre>
 *
 * <p>A tick is a tenth of the timeout. A keepalive is an RDMA write of no bytes, which the peer's
 * device answers with no help from its process. The device's retries are what fails a connection,
 * since only the device can tell silence from "receiver not ready".
 */
record KeepaliveTiming(long timeoutNanos) {
  static final int TICKS = 10;
  static final int KEEPALIVE_TICKS = 7;

  /** Not 7, which Soft-RoCE treats as unlimited. */
  static final int RETRIES = 6;

  private static final long ACK_UNIT_NANOS = 4096;
  private static final long MAX_GRACE_NANOS = 50_000_000;

  long tickNanos() {
    return timeoutNanos / TICKS;
  }

  /** The exponent of the longest wait for an acknowledgement at which all tries fit their ticks. */
  int ackTimeout() {
    long units = KEEPALIVE_TICKS * tickNanos() / (RETRIES + 1) / ACK_UNIT_NANOS;
    return Math.clamp(Long.SIZE - 1 - Long.numberOfLeadingZeros(units), 1, 31);
  }

  /** How long a failed queue pair has to flush, on a device that does not say when it is done. */
  long graceNanos() {
    return Math.min(MAX_GRACE_NANOS, tickNanos() / 2);
  }
}
