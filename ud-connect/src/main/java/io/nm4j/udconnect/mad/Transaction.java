package io.nm4j.udconnect.mad;

import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.datagram.ContextAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A request that is sent again, with back-off and jitter, until it ends. Owned by the engine. */
public final class Transaction {
  /** Hears the end of a transaction once, and never before the call that began it returns. */
  public interface Outcome {
    /** The data is empty unless the status is {@link MadStatus#OK}. */
    void ended(MadStatus status, ByteBuffer data);
  }

  private static final long FIRST_PAUSE_NANOS = 20_000_000;
  private static final long LONGEST_PAUSE_NANOS = 500_000_000;

  /** However short the timeout, a lossy path gets about this many chances. */
  private static final int FEWEST_ATTEMPTS = 32;

  private final Management management;
  private final long id;
  private final ContextAddress to;
  private final byte[] datagram;
  private final @Nullable AccessKey key;
  private final Outcome outcome;
  private final Timers.Timer timer;
  private final long longestPause;
  private long pause;

  // Counted in pauses and not on the clock, so that a stall of our own engine spends none of it.
  private long patience;

  Transaction(
      Management management,
      Mad request,
      ContextAddress to,
      @Nullable AccessKey key,
      Outcome outcome) {
    this.management = management;
    this.id = request.transaction();
    this.to = to;
    this.datagram = request.encode();
    this.key = key;
    this.outcome = outcome;
    if (key != null) {
      key.sign(datagram);
    }
    timer = management.timer(this::expired);
    patience = management.timeoutNanos();
    longestPause = Math.min(LONGEST_PAUSE_NANOS, patience / FEWEST_ATTEMPTS);
    pause = Math.min(FIRST_PAUSE_NANOS, longestPause);
  }

  /** Ends it without a word to its outcome. Does nothing once it has ended. */
  public void cancel() {
    timer.cancel();
    management.forget(id);
  }

  void send() {
    management.send(to, datagram);
    long wait = management.jitter(pause);
    timer.setIn(wait);
    patience -= wait;
    pause = Math.min(2 * pause, longestPause);
  }

  boolean trusts(byte[] response) {
    return key == null || key.signed(response);
  }

  void end(MadStatus status, ByteBuffer data) {
    cancel();
    outcome.ended(status, status == MadStatus.OK ? data : ByteBuffer.allocate(0));
  }

  private void expired() {
    if (patience <= 0) {
      end(MadStatus.TIMED_OUT, ByteBuffer.allocate(0));
    } else {
      management.countResend();
      send();
    }
  }
}
