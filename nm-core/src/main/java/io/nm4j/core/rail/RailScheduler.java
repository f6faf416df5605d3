package io.nm4j.core.rail;

import io.nm4j.core.wire.Frame;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a rail for each packet or RDMA request. A lone small packet takes the rail of lowest
 * latency. Part of a stream takes the rail that would deliver it first, given each rail's queue and
 * measured bandwidth. Owned by the engine.
 */
final class RailScheduler {
  /** A packet of more bytes than this belongs to a stream. */
  static final int BULK_PACKET = Frame.EAGER_LIMIT / 4;

  /** A rail that is this many times slower than the best is kept for failover only. */
  private static final int SLOW_FACTOR = 8;

  /** With less behind it, a rate shows the rail's latency and not its bandwidth. */
  private static final long SETTLED_BYTES = 1 << 20;

  private static final long UNMEASURED_BYTES = 64 << 10;
  private static final int FIRST_SLOW_TICKS = 4;
  private static final int LONGEST_SLOW_TICKS = 256;

  /** A queue may take this fraction of a tick to drain, so that it never looks like a stall. */
  private static final int QUEUES_PER_TICK = 8;

  private final RailSet set;
  private @Nullable Rail quickest;

  RailScheduler(RailSet set) {
    this.set = set;
  }

  /** The rail for small packets, or null if there is no rail. */
  @Nullable Rail quickest() {
    return quickest;
  }

  /** Chooses the rail for small packets. It changes only for one that is clearly better. */
  void review() {
    Rail best = quickest == null || quickest.removed ? null : quickest;
    for (Rail rail : set.rails) {
      if (best == null || isClearlyBetter(rail, best)) {
        best = rail;
      }
    }
    quickest = best;
  }

  /** Whether a rail works, and is among as many as the gate may use. Any thread, for a status. */
  boolean isAllowed(Rail rail) {
    if (rail == quickest) {
      return true;
    }
    int ahead = 0;
    for (Rail other : set.rails) {
      if (other == rail) {
        break;
      }
      ahead += other == quickest ? 0 : 1;
    }
    return ahead + 1 < set.limit && !rail.pathDown && !rail.broken;
  }

  boolean isStriping() {
    for (Rail rail : set.rails) {
      if (rail.acknowledged < rail.striped) {
        return true;
      }
    }
    return false;
  }

  /** The eligible rail that would deliver so many bytes first, or null if all queues are long. */
  @Nullable Rail earliest(int bytes, Predicate<Rail> eligible) {
    double bestRate = markSlowRails(eligible);
    long longestQueue = set.node.tickNanos() / QUEUES_PER_TICK;
    Rail chosen = null;
    double earliest = Double.MAX_VALUE;
    for (Rail rail : set.rails) {
      if (!eligible.test(rail) || rail.slow) {
        continue;
      }
      long queued = rail.queued();
      double rate = rail.rate() > 0 ? rail.rate() : bestRate > 0 ? bestRate : 1;
      double finish = (double) (queued + bytes) / rate;
      boolean hasRoom =
          rail.rate() == 0
              ? queued < UNMEASURED_BYTES
              : queued <= bytes || finish <= (double) (longestQueue + 2 * rail.latencyOrZero());
      if (hasRoom && finish < earliest) {
        chosen = rail;
        earliest = finish;
      }
    }
    return chosen;
  }

  /** Has slow rails measured again, at intervals that double, since they may have recovered. */
  void tick() {
    double bestRate = 0;
    for (Rail rail : set.rails) {
      bestRate = Math.max(bestRate, rail.rate());
    }
    for (Rail rail : set.rails) {
      if (rail.rate() * SLOW_FACTOR >= bestRate) {
        rail.slowTicks = 0;
      } else if (++rail.slowTicks >= FIRST_SLOW_TICKS
          && (Integer.bitCount(rail.slowTicks) == 1 || rail.slowTicks % LONGEST_SLOW_TICKS == 0)) {
        rail.meter().reset();
        rail.slow = false;
      }
    }
  }

  /** Returns the best rate. */
  private double markSlowRails(Predicate<Rail> eligible) {
    double bestRate = 0;
    for (Rail rail : set.rails) {
      bestRate = eligible.test(rail) ? Math.max(bestRate, rail.rate()) : bestRate;
    }
    for (Rail rail : set.rails) {
      if (eligible.test(rail)) {
        rail.slow = isSlow(rail, bestRate);
      }
    }
    return bestRate;
  }

  private static boolean isSlow(Rail rail, double bestRate) {
    double rate = rail.rate();
    return rate > 0
        && rate * SLOW_FACTOR < bestRate
        && (rail.meter().total() >= SETTLED_BYTES || rail.slowTicks > 0);
  }

  private static boolean isClearlyBetter(Rail rail, Rail than) {
    if (rail.pathDown != than.pathDown) {
      return than.pathDown;
    }
    if (rail.driverRank() != than.driverRank()) {
      return rail.driverRank() < than.driverRank();
    }
    return than.latencyOrZero() > 0 && rail.latency < than.latency / 2;
  }
}
