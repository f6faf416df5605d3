package io.nm4j.core.wireup;

import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.NetworkPath;
import io.nm4j.core.driver.Route;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.gate.GateRails;
import io.nm4j.core.rail.Rail;
import io.nm4j.core.rail.RailContext;
import io.nm4j.core.rail.RailSet;
import io.nm4j.core.rail.RailTerms;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Dials further rails for one gate, on the routes that the peer's URL gives. A route that fails is
 * tried less and less often, unless the gate has no rail at all. Owned by the engine.
 */
final class RailDialler implements RailSet.Dialler {
  private static final int MAX_DIALS = 2 * RailTerms.MAX_RAILS;

  /** A dial keeps others off its two ends for this fraction of a tick. Then they race it. */
  private static final int HEAD_STARTS_PER_TICK = 8;

  /** A dial takes at most this many ticks, so that a path that has healed is found in time. */
  private static final int DIAL_TICKS = RailContext.TICKS_PER_TIMEOUT / 5;

  private static final int LONGEST_PAUSE_TICKS = RailContext.TICKS_PER_TIMEOUT;

  private final GateContext node;
  private final GateRails gate;
  private final NodeId peer;
  private final Timers timers;
  private final long tick;
  private final Timers.Timer nextRound;

  /** Best first. */
  private final List<Candidate> candidates = new ArrayList<>();

  RailDialler(GateContext node, GateRails gate, Contact contact) {
    this.node = node;
    this.gate = gate;
    peer = contact.id();
    timers = node.loop().timers();
    tick = node.rails().tickNanos();
    nextRound = timers.timer(this::addRails);
    for (Driver driver : node.drivers()) {
      for (Route route : routes(driver, contact.address(driver.name()))) {
        NetworkPath path = route.path();
        if (path != null) {
          candidates.add(new Candidate(driver.name(), route, path));
        }
      }
    }
  }

  @Override
  public void addRails() {
    long now = timers.now();
    for (Candidate candidate : candidates) {
      if (candidate.handshake == null && now >= candidate.nextTry && isWanted(candidate, now)) {
        candidate.dial();
        nextRound.setIn(tick / HEAD_STARTS_PER_TICK);
      }
    }
  }

  @Override
  public void replaceRails() {
    long now = timers.now();
    boolean none = gate.set.rails().isEmpty();
    candidates.stream()
        .filter(it -> it.handshake == null && !it.hasRail() && (none || now >= it.nextUrgentTry))
        .sorted(Comparator.comparingInt(it -> it.failures))
        .limit(Math.max(0, MAX_DIALS - dialling().size()))
        .toList()
        .forEach(Candidate::dial);
  }

  @Override
  public void stop() {
    nextRound.cancel();
    for (int i = 0; i < candidates.size(); i++) {
      candidates.get(i).stop();
    }
  }

  private static List<Route> routes(Driver driver, byte @Nullable [] address) {
    try {
      return address == null ? List.of() : driver.routes(address);
    } catch (UnusableException outOfReach) {
      return List.of();
    }
  }

  /**
   * Whether the rails and new dials of its own and better drivers leave room and both ends free.
   */
  private boolean isWanted(Candidate candidate, long now) {
    List<NetworkPath> taken = new ArrayList<>();
    for (Rail rail : gate.set.rails()) {
      if (rail.driverRank() <= candidate.rank) {
        taken.add(rail.path());
      }
    }
    List<Candidate> dials = dialling();
    for (Candidate other : dials) {
      if (other.rank <= candidate.rank && now - other.dialledAt < tick / HEAD_STARTS_PER_TICK) {
        taken.add(other.path);
      }
    }
    return dials.size() < MAX_DIALS
        && taken.size() < gate.set.limit()
        && taken.stream().noneMatch(candidate.path::overlaps);
  }

  private List<Candidate> dialling() {
    return candidates.stream().filter(it -> it.handshake != null).toList();
  }

  private final class Candidate {
    final String driver;
    final int rank;
    final Route route;
    final Timers.Timer deadline = timers.timer(this::timedOut);
    NetworkPath path;
    @Nullable RailHandshake handshake;
    int failures;
    long dialledAt;
    long nextTry;
    long nextUrgentTry;

    /** Whether it is the path of a rail that was lost, and now refuses connections. */
    boolean refuses;

    Candidate(String driver, Route route, NetworkPath path) {
      this.driver = driver;
      this.route = route;
      this.path = path;
      rank = node.rankOf(driver);
    }

    boolean hasRail() {
      return gate.set.rails().stream().anyMatch(this::leadsAlong);
    }

    void dial() {
      RailHandshake fresh = new RailHandshake(node, gate, peer, driver, this::ended);
      try {
        fresh.attach(route.dial(fresh));
        handshake = fresh;
        dialledAt = timers.now();
        deadline.setIn(DIAL_TICKS * tick);
      } catch (UnusableException e) {
        pause();
      }
    }

    void stop() {
      deadline.cancel();
      if (handshake != null) {
        handshake.abandon();
        handshake = null;
      }
    }

    private boolean leadsAlong(Rail rail) {
      return rail.driverRank() == rank && rail.path().equals(path);
    }

    private void timedOut() {
      ended(RailHandshake.Outcome.FAILED);
    }

    private void ended(RailHandshake.Outcome outcome) {
      stop();
      Rail lost = gate.set.lastRemoved();
      refuses = outcome == RailHandshake.Outcome.REFUSED && lost != null && leadsAlong(lost);
      if (outcome == RailHandshake.Outcome.JOINED) {
        failures = 0;
        // The peer may retire it as needless, which this end cannot always foresee.
        nextTry = timers.now() + DIAL_TICKS * tick;
        return;
      }
      pause();
      if (outcome == RailHandshake.Outcome.GATE_GONE) {
        gate.set.peerIsGone(true);
      } else if (candidates.stream().anyMatch(it -> it.refuses)) {
        gate.set.peerIsGone(dialling().isEmpty());
      }
    }

    private void pause() {
      failures++;
      long ticks = Math.min(1L << Math.min(failures, 8), LONGEST_PAUSE_TICKS);
      nextTry = timers.now() + ticks * tick;
      nextUrgentTry = timers.now() + Math.min(ticks, DIAL_TICKS) * tick;
      // The kernel may route to the peer's address differently by now.
      path = Objects.requireNonNullElse(route.path(), path);
    }
  }
}
