package io.nm4j.core.rail;

import io.nm4j.core.setting.Units;
import io.nm4j.core.time.Timers;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Finds the rails that have stopped, and loses a gate that has had none for {@code peer.timeout}.
 * It ticks only while there is traffic, or no rail. Owned by the engine.
 *
 * <p>Silence alone proves nothing, since the peer may be paused. A rail has failed when it stays
 * silent while the peer answers on another. Time is counted in ticks, so a pause of this node,
 * however long, only delays one.
 */
final class RailMonitor {
  /** In place of a time of silence: the peer closed the link, as its process does when it dies. */
  static final long CLOSED_BY_PEER = -1;

  /** After this many ticks with no progress, the other rails are tried. */
  static final int STALLED_TICKS = 3;

  /** In how many ticks another rail must answer, so that a peer which resumes has read both. */
  private static final int OUTRUN_TICKS = 2;

  /** How long a peer that seems to be dead has to dial again. */
  private static final long LONGEST_GRACE = 250_000_000;

  private static final int TICKS_PER_LATENCY_SAMPLE = 8;

  private final RailSet set;
  private final Timers.Timer ticker;
  private int busyTicks;

  // While there is no rail: the time until the gate is lost, and why its last rail failed.
  private long nanosLeft;
  private long lastTick;
  private String lastFailure = "";

  RailMonitor(RailSet set) {
    this.set = set;
    ticker = set.node.loop().timers().timer(this::tick);
  }

  void watch() {
    if (!ticker.isSet()) {
      ticker.setIn(set.node.tickNanos());
    }
  }

  void stop() {
    ticker.cancel();
  }

  /** The last rail has failed, and had not worked for {@code silentNanos}. */
  void awaitRail(String reason, long silentNanos) {
    lastFailure = reason;
    long tick = set.node.tickNanos();
    // Two ticks short, so that the loss is reported within the timeout.
    long left = set.node.peerTimeout().toNanos() - 2 * tick - silentNanos;
    nanosLeft = silentNanos == CLOSED_BY_PEER ? grace() : Math.max(tick, left);
    lastTick = set.node.loop().timers().now();
    ticker.setIn(Math.min(tick, nanosLeft));
  }

  /** The peer is probably dead, but other paths may still answer. */
  void shortenWait() {
    if (nanosLeft > grace()) {
      awaitRail(lastFailure, CLOSED_BY_PEER);
    }
  }

  void giveUp() {
    set.gate().lost(lastFailure);
  }

  private void tick() {
    if (set.rails.length == 0) {
      goOnWaiting();
      return;
    }
    boolean answered = false;
    boolean stalled = false;
    boolean busy = !set.receiver.trim() || set.sender.log.packets() > 0;
    for (Rail rail : set.rails) {
      boolean progressed = rail.progress() != rail.progressAtLastTick;
      rail.progressAtLastTick = rail.progress();
      rail.silentTicks = progressed || rail.isIdle() ? 0 : rail.silentTicks + 1;
      answered |= progressed;
      stalled |= !rail.isHealthy();
      busy |= !rail.isIdle();
    }
    busyTicks = answered && set.takeTrafficMark() ? busyTicks + 1 : 0;
    if (busy || busyTicks > 0) {
      watch();
    } else {
      set.sender.log.free();
    }
    set.sender.requestAcks();
    if (stalled) {
      checkStalledRails(answered);
    } else {
      maintainRails();
    }
  }

  private long grace() {
    return Math.min(LONGEST_GRACE, set.node.peerTimeout().toNanos() / 4);
  }

  private void goOnWaiting() {
    long now = set.node.loop().timers().now();
    nanosLeft -= Math.min(now - lastTick, 2 * set.node.tickNanos());
    lastTick = now;
    if (nanosLeft <= 0) {
      giveUp();
    } else {
      ticker.setIn(Math.min(set.node.tickNanos(), nanosLeft));
      set.replaceRails();
    }
  }

  private void checkStalledRails(boolean answered) {
    boolean anyHealthy = false;
    for (Rail rail : set.rails) {
      rail.ticksOutrun = rail.isHealthy() ? 0 : rail.ticksOutrun + (answered ? 1 : 0);
      anyHealthy |= rail.isHealthy();
      if (rail.isIdle()) {
        set.sender.sendKeepalive(rail);
      }
    }
    if (!anyHealthy) {
      set.replaceRails();
      return;
    }
    for (Rail rail : set.rails) {
      if (rail.ticksOutrun >= OUTRUN_TICKS) {
        String silence = Units.formatDuration(set.node.peerTimeout().dividedBy(8));
        set.fail(rail, "it carried nothing for " + silence + " while another rail did", 0);
      }
    }
  }

  private void maintainRails() {
    for (Rail rail : set.rails) {
      rail.ticksOutrun = 0;
      if (set.rails.length > 1 && rail.isIdle() && busyTicks % TICKS_PER_LATENCY_SAMPLE == 1) {
        set.sender.sendKeepalive(rail);
      }
    }
    set.scheduler.tick();
    set.chooseQuickest();
    if (set.retiresRails && set.rails.length > 1) {
      retireNeedlessRails();
    }
    if (busyTicks > 1) {
      set.wantRails();
    }
    set.addRails();
  }

  /** Keeps the best rails that share no end, up to the limit, once each is known to work. */
  private void retireNeedlessRails() {
    List<Rail> bestFirst = new ArrayList<>(List.of(set.rails));
    if (bestFirst.stream().anyMatch(rail -> rail.silentTicks > 0 || rail.acknowledged == 0)) {
      return;
    }
    bestFirst.sort(Comparator.comparingInt(Rail::driverRank));
    List<Rail> kept = new ArrayList<>();
    for (Rail rail : bestFirst) {
      if (kept.size() < set.limit && kept.stream().noneMatch(it -> it.path.overlaps(rail.path))) {
        kept.add(rail);
      } else {
        set.retire(rail);
      }
    }
  }
}
