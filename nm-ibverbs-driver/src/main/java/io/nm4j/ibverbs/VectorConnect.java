package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.time.Timers;
import io.nm4j.udconnect.connect.Connector;
import io.nm4j.udconnect.connect.QueuePairInfo;
import io.nm4j.udconnect.connect.RefusedException;
import io.nm4j.udconnect.datagram.ContextAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Connections made ahead for the ranks of a job. Owned by the engine.
 *
 * <p>Rank i publishes a vector with a queue pair for each rank that it will reach on this port. Its
 * slot j is connected to slot i of rank j's vector, and is unknown to the engine until either end
 * uses it. In a job too large for that, the vector is not published, and handshakes take their
 * queue pairs from it.
 */
final class VectorConnect implements AutoCloseable {
  /**
   * The slot of the rank itself, or of one that got no queue pair. No RC queue pair has number 0.
   */
  private static final QueuePairInfo EMPTY = new QueuePairInfo(0, 0, 0);

  /** A preconnected link that is still unused, and the dial that is waiting for it, if any. */
  private static final class Preconnected {
    final ContextAddress remote;
    @Nullable PendingRcLink dial;

    Preconnected(ContextAddress remote) {
      this.remote = remote;
    }
  }

  private final Timers timers;
  private final Connector.EndpointFactory<RcLink> connections;

  private final Map<Integer, RcLink> slots = new HashMap<>();
  private final ArrayDeque<RcLink> spares = new ArrayDeque<>();
  private final Map<ContextAddress, RcLink> byRemote = new HashMap<>();
  private final Map<RcLink, Preconnected> preconnected = new HashMap<>();
  private List<QueuePairInfo> published = List.of();
  private int rank = -1;

  VectorConnect(Timers timers, Connector.EndpointFactory<RcLink> connections) {
    this.timers = timers;
    this.connections = connections;
  }

  /** Makes the vector on the first call. Returns what to publish, which may be nothing. */
  List<QueuePairInfo> prepare(int ownRank, int size, int limit, IntPredicate served) {
    if (rank >= 0) {
      return published;
    }
    rank = ownRank;
    List<QueuePairInfo> vector = new ArrayList<>();
    for (int peer = 0; peer < Math.min(size, limit); peer++) {
      RcLink link = peer == rank || !served.test(peer) ? null : openIfAble();
      vector.add(link == null ? EMPTY : link.info());
      if (link != null && size <= limit) {
        slots.put(peer, link);
      } else if (link != null) {
        spares.add(link);
      }
    }
    published = size <= limit ? vector : List.of();
    return published;
  }

  /** Connects our slot for a rank to its slot for us, and says whether both have one. */
  boolean preconnect(int peerRank, PortAddress remote) throws UnusableException {
    QueuePairInfo theirs =
        rank >= 0 && rank < remote.vector().size() ? remote.vector().get(rank) : EMPTY;
    RcLink link = theirs.queuePair() == 0 ? null : slots.remove(peerRank);
    if (link == null) {
      return false;
    }
    try {
      link.connect(remote.context(), theirs);
    } catch (RefusedException e) {
      link.dropped(e.getMessage());
      throw new UnusableException(e.getMessage(), e);
    }
    byRemote.put(remote.context(), link);
    preconnected.put(link, new Preconnected(remote.context()));
    return true;
  }

  /** Keeps the slot of a rank that has none for us on this port, for any handshake. */
  void release(int peerRank) {
    RcLink link = slots.remove(peerRank);
    if (link != null) {
      spares.add(link);
    }
  }

  boolean isPreconnectedTo(ContextAddress remote) {
    return byRemote.containsKey(remote);
  }

  /** A queue pair for a handshake. */
  RcLink spareOrNew() throws RefusedException {
    return spares.isEmpty() ? connections.open() : spares.remove();
  }

  /** Completes a dial with the link that is preconnected to a peer, if there is one. */
  boolean dial(ContextAddress remote, PendingRcLink dial) {
    RcLink link = byRemote.get(remote);
    Preconnected waiting = link == null ? null : preconnected.get(link);
    if (link == null || waiting == null || waiting.dial != null) {
      return false;
    }
    waiting.dial = dial;
    dial.onCancel(() -> waiting.dial = null);
    timers
        .timer(
            () -> {
              if (waiting.dial != null) {
                activate(link);
              }
            })
        .setIn(0);
    return true;
  }

  /** Activates a preconnected link: for our waiting dial, or else as an accepted link. */
  void activate(RcLink link) {
    Preconnected waiting = remove(link);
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
    Preconnected waiting = remove(link);
    PendingRcLink dial = waiting == null ? null : waiting.dial;
    if (dial != null) {
      timers.timer(() -> dial.failed("its queue pair failed")).setIn(0);
    }
  }

  @Override
  public void close() {
    preconnected.clear();
  }

  private @Nullable Preconnected remove(RcLink link) {
    Preconnected waiting = preconnected.remove(link);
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
