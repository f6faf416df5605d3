package io.nm4j.core.rail;

import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.driver.Rdma;
import io.nm4j.core.spi.RailStatus;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One link of a {@link RailSet}, and what is in flight on it. Owned by the engine. */
public final class Rail implements LinkListener {
  private static final long UNKNOWN = Long.MAX_VALUE;

  final Link link;
  final RailTerms terms;
  final NetworkPath path;
  final @Nullable Rdma rdma;

  /** Its name in the {@link ResendLog}. */
  final int serial;

  private final RailSet set;

  // Bytes of packets, headers included and ACKs left out.
  long sent;
  long acknowledged;
  long received;

  /** The value of {@link #sent} after the last packet that asked for an ACK. */
  long requested;

  /** The value of {@link #sent} after the last packet of a stripe. */
  long striped;

  /** The bytes of RDMA requests that are in flight, and of those that are done. */
  long rdmaPending;

  long rdmaRead;
  long rdmaWritten;

  /** The shortest recent round trip. */
  long latency = UNKNOWN;

  boolean ackDue;
  boolean keepaliveDue;

  /** Whether the link may hold packets for a batch. */
  boolean batching;

  boolean pathDown;

  /** Whether an RDMA request has failed on it. */
  boolean broken;

  /** Whether it is too slow to carry part of a stripe. */
  boolean slow;

  boolean removed;

  // For the monitor and the scheduler, which count ticks.
  long progressAtLastTick;
  int silentTicks;
  int ticksOutrun;
  int slowTicks;

  private @Nullable RateMeter meter;

  /** When the packet that is being timed was sent. */
  private long timedSince = UNKNOWN;

  Rail(RailSet set, Link link, RailTerms terms, int serial) {
    this.set = set;
    this.link = link;
    this.terms = terms;
    this.serial = serial;
    path = Objects.requireNonNull(link.path());
    rdma = link.capabilities().rdma();
  }

  public NetworkPath path() {
    return path;
  }

  public int driverRank() {
    return terms.driverRank();
  }

  /** Whether it carries traffic, as far as is known. */
  public boolean isHealthy() {
    return !pathDown && !broken && silentTicks < RailMonitor.STALLED_TICKS;
  }

  @Override
  public void connected() {}

  @Override
  public void received(MemorySegment memory, long offset, int length) {
    set.receiver.received(this, memory, offset, length);
  }

  @Override
  public void writable() {
    set.sender.linkWritable();
  }

  @Override
  public boolean wantsPause() {
    return set.receiver.wantsPause();
  }

  @Override
  public void caughtUp() {
    set.gate().caughtUp();
  }

  @Override
  public void lost(String reason) {
    set.fail(this, reason, RailMonitor.CLOSED_BY_PEER);
  }

  @Override
  public void failed(String reason, long silentNanos) {
    set.fail(this, reason, silentNanos);
  }

  @Override
  public void pathChanged(boolean up) {
    pathDown = !up;
    set.leaveDownPaths();
  }

  /** Grows with every sign that the peer got what was sent here. */
  long progress() {
    return acknowledged + rdmaRead + rdmaWritten;
  }

  boolean isIdle() {
    return acknowledged == sent && rdmaPending == 0;
  }

  /** The bytes of stripes and RDMA requests that are in flight. */
  long queued() {
    return rdmaPending + (acknowledged < striped ? sent - acknowledged : 0);
  }

  /** Bytes a nanosecond, or 0 if that has not been measured. */
  double rate() {
    RateMeter known = meter;
    return known == null ? 0 : known.rate();
  }

  RateMeter meter() {
    if (meter == null) {
      meter = new RateMeter(set.node.tickNanos());
    }
    return meter;
  }

  /** More is about to be {@link #queued}. */
  void beforeQueueing() {
    if (queued() == 0) {
      meter().started(now());
    }
  }

  /** Times the round trip of the keepalive that is about to be sent, unless it would queue. */
  void beforeKeepalive() {
    timedSince = isIdle() ? now() : UNKNOWN;
  }

  /** The peer has received so many more bytes. */
  void advance(int bytes) {
    if (acknowledged < striped) {
      meter().delivered(bytes, now());
    }
    acknowledged += bytes;
    if (timedSince != UNKNOWN) {
      long sample = now() - timedSince;
      latency = latency == UNKNOWN ? sample : Math.min(sample, latency + latency / 8);
      timedSince = UNKNOWN;
    }
  }

  /** The shortest recent round trip, or 0 if none has been timed. */
  long latencyOrZero() {
    return latency == UNKNOWN ? 0 : latency;
  }

  /** Any thread: each field is read once, and may be a moment old. */
  RailStatus status(boolean inUse) {
    RailStatus.State state =
        removed || !isHealthy()
            ? RailStatus.State.DOWN
            : inUse ? RailStatus.State.ACTIVE : RailStatus.State.STANDBY;
    return new RailStatus(
        terms.driver(),
        path.local(),
        path.remote(),
        state,
        sent + rdmaWritten,
        received + rdmaRead,
        (long) (rate() * 1e9));
  }

  private long now() {
    return set.node.loop().timers().now();
  }
}
