package io.nm4j.udconnect.mad;

import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.datagram.ContextAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A request that is sent again, with back-off and jitter, until it ends. Owned by the engine. */
public final class Transaction {
  /** Called once when a transaction ends, and never before the call that began it returns. */
  public interface Callback {
    /** The data is empty unless the status is {@link MadStatus#OK}. */
    void ended(MadStatus status, ByteBuffer data);
  }

  private static final long FIRST_INTERVAL_NANOS = 20_000_000;
  private static final long MAX_INTERVAL_NANOS = 500_000_000;

  /** However short the timeout, a lossy path gets about this many attempts. */
  private static final int MIN_ATTEMPTS = 32;

  private final Management management;
  private final long id;
  private final ContextAddress to;
  private final byte[] datagram;
  private final @Nullable AccessKey key;
  private final Callback callback;
  private final Timers.Timer timer;
  private final long maxInterval;
  private long interval;

  // Reduced by each retry interval and not by the clock, so a stall of this engine costs no
  // attempts.
  private long remainingNanos;

  Transaction(
      Management management,
      Mad request,
      ContextAddress to,
      @Nullable AccessKey key,
      Callback callback) {
    this.management = management;
    this.id = request.transaction();
    this.to = to;
    this.datagram = request.encode();
    this.key = key;
    this.callback = callback;
    if (key != null) {
      key.sign(datagram);
    }
    timer = management.host.timers().timer(this::expired);
    remainingNanos = management.timeoutNanos();
    maxInterval = Math.min(MAX_INTERVAL_NANOS, remainingNanos / MIN_ATTEMPTS);
    interval = Math.min(FIRST_INTERVAL_NANOS, maxInterval);
  }

  /** Ends it without calling back. Does nothing once it has ended. */
  public void cancel() {
    timer.cancel();
    management.forget(id);
  }

  void send() {
    management.datagrams.send(to, datagram);
    // Jitter keeps the retries of many peers from arriving together.
    long wait = interval / 2 + management.host.random().nextLong(interval);
    timer.setIn(wait);
    remainingNanos -= wait;
    interval = Math.min(2 * interval, maxInterval);
  }

  boolean isAuthentic(byte[] response) {
    return key == null || key.verify(response);
  }

  void end(MadStatus status, ByteBuffer data) {
    cancel();
    callback.ended(status, status == MadStatus.OK ? data : ByteBuffer.allocate(0));
  }

  private void expired() {
    if (remainingNanos <= 0) {
      end(MadStatus.TIMED_OUT, ByteBuffer.allocate(0));
    } else {
      management.resent.increment();
      send();
    }
  }
}
