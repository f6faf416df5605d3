package io.nm4j.core.rail;

/**
 * Measures a rail's bandwidth as the bytes that it delivered over the time in which it had some to
 * deliver. Old samples count for less. Owned by the engine.
 */
final class RateMeter {
  private final long horizonNanos;
  private double bytes;
  private double nanos;
  private long busySince;
  private long total;

  RateMeter(long horizonNanos) {
    this.horizonNanos = horizonNanos;
  }

  /** The rail had nothing to deliver until now. */
  void started(long now) {
    busySince = now;
  }

  void delivered(long count, long now) {
    bytes += (double) count;
    nanos += (double) Math.max(1, now - busySince);
    total += count;
    busySince = now;
    double excess = Math.max(bytes / RailHeader.STRIPE_WINDOW, nanos / (double) horizonNanos);
    if (excess > 1) {
      bytes /= excess;
      nanos /= excess;
    }
  }

  /** Bytes a nanosecond, or 0 if there is no sample. */
  double rate() {
    return total == 0 ? 0 : bytes / nanos;
  }

  /** The bytes that the rate was measured on. */
  long total() {
    return total;
  }

  void reset() {
    bytes = nanos = 0;
    total = 0;
  }
}
