package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.connect.Terms;
import io.nm4j.udconnect.datagram.ContextAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Connections made ahead for the ranks of a job. Owned by the engine.
 *
 * <p>Rank i publishes a vector with a queue pair for each rank. Its slot j is joined to slot i of
 * rank j's vector, and waits out of sight until either end uses it. In a job too large for that,
 * the vector is not published, and handshakes take their queue pairs from it.
 */
final class VectorConnect implements AutoCloseable {
  /** The slot of the rank itself, or of one that got no queue pair. Number 0 is never reliable. */
  private static final Terms EMPTY = new Terms(0, 0, 0);

  /** A joined link that nobody has used, and the dial that is about to, if any. */
  private static final class Parked {
    final ContextAddress remote;
    @Nullable Dial dial;

    Parked(ContextAddress remote) {
      this.remote = remote;
    }
  }

  private final Timers timers;
  private final Connections connections;
  private final int limit;
  private final Map<Integer, RcLink> slots = new HashMap<>();
  private final ArrayDeque<RcLink> spares = new ArrayDeque<>();
  private final Map<ContextAddress, RcLink> byRemote = new HashMap<>();
  private final Map<RcLink, Parked> parked = new HashMap<>();
  private List<Terms> published = List.of();
  private int rank = -1;

  VectorConnect(Timers timers, Connections connections, int limit) {
    this.timers = timers;
    this.connections = connections;
    this.limit = limit;
  }

  /** Makes the vector on the first call. Returns what to publish, which may be nothing. */
  List<Terms> prepare(int ownRank, int size) {
    if (rank >= 0) {
      return published;
    }
    rank = ownRank;
    List<Terms> vector = new ArrayList<>();
    for (int peer = 0; peer < Math.min(size, limit); peer++) {
      RcLink link = peer == rank ? null : openIfAble();
      vector.add(link == null ? EMPTY : link.terms());
      if (link != null && size <= limit) {
        slots.put(peer, link);
      } else if (link != null) {
        spares.add(link);
      }
    }
    published = size <= limit ? vector : List.of();
    return published;
  }

  /** Joins our slot for a rank to its slot for us. If either has none, both will shake hands. */
  void join(int peerRank, PortAddress remote) throws UnusableException {
    Terms theirs = rank >= 0 && rank < remote.vector().size() ? remote.vector().get(rank) : EMPTY;
    RcLink link = theirs.queuePair() == 0 ? null : slots.remove(peerRank);
    if (link == null) {
      return;
    }
    try {
      link.join(remote.context(), theirs);
    } catch (RefusedException e) {
      link.dropped(e.getMessage());
      throw new UnusableException(e.getMessage(), e);
    }
    byRemote.put(remote.context(), link);
    parked.put(link, new Parked(remote.context()));
  }

  /** A queue pair for a handshake. */
  RcLink spareOrNew() throws RefusedException {
    return spares.isEmpty() ? connections.open() : spares.remove();
  }

  /** Gives a dial the link that is parked for a peer, if there is one. */
  boolean dial(ContextAddress remote, Dial dial) {
    RcLink link = byRemote.get(remote);
    Parked waiting = link == null ? null : parked.get(link);
    if (link == null || waiting == null || waiting.dial != null) {
      return false;
    }
    waiting.dial = dial;
    dial.onGiveUp(() -> waiting.dial = null);
    timers
        .timer(
            () -> {
              if (waiting.dial != null) {
                unpark(link);
              }
            })
        .setIn(0);
    return true;
  }

  /** Brings a link into use, if it is parked: for our dial, or else as the peer's. */
  void unpark(RcLink link) {
    Parked waiting = remove(link);
    if (waiting != null && waiting.dial != null) {
      waiting.dial.connected(link);
    } else if (waiting != null) {
      link.accepted();
    }
  }

  /** Forgets a link that has failed. */
  void forget(RcLink link) {
    if (rank < 0) {
      return;
    }
    slots.values().remove(link);
    spares.remove(link);
    Parked waiting = remove(link);
    Dial dial = waiting == null ? null : waiting.dial;
    if (dial != null) {
      timers.timer(() -> dial.failed("its queue pair failed")).setIn(0);
    }
  }

  @Override
  public void close() {
    parked.clear();
  }

  private @Nullable Parked remove(RcLink link) {
    Parked waiting = parked.remove(link);
    if (waiting != null) {
      byRemote.remove(waiting.remote);
    }
    return waiting;
  }

  private @Nullable RcLink openIfAble() {
    try {
      return connections.open();
    } catch (RefusedException e) {
      // A dial to that rank will meet the same limit, and can report it.
      return null;
    }
  }
}
