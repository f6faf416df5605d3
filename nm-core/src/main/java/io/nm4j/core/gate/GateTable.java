package io.nm4j.core.gate;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.gate.GateEndpoint.State;
import io.nm4j.core.log.Log;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node's gates by peer. Its synchronized methods are for any thread, and no message takes that
 * lock. The rest belongs to the engine.
 */
public final class GateTable {
  private static final Log NOT_ABORTED = Log.error();
  private static final int MAX_LOSSES = 64;
  private static final int MAX_STATUS_CLIENTS = 8;

  final GateContext context;
  final Connector connector;

  private final int limit;
  private final List<Failure> losses = new ArrayList<>();

  /** Gates that a URL can still find, oldest first. */
  private final Map<NodeId, List<GateEndpoint>> findable = new HashMap<>();

  /** Those, and gates that still hold a link. */
  private final IntrusiveList<GateEndpoint> all = new IntrusiveList<>();

  /** The gates of ping and stat, which are in no list, count or limit that a user sees. */
  private final IntrusiveList<GateEndpoint> statusClients = new IntrusiveList<>();

  private final Map<String, Long> pastCounts = new HashMap<>();
  private @Nullable Failure closed;
  private Map<String, String> lastUnusedDrivers = Map.of();

  public GateTable(GateContext context, Connector connector, int limit) {
    this.context = context;
    this.connector = connector;
    this.limit = limit;
  }

  /** The gate to a peer, made if there is none whose peer has proven this contact's token. */
  public synchronized GateEndpoint gate(Contact peer) throws FailureException {
    if (closed != null) {
      throw new FailureException(closed);
    }
    for (GateEndpoint gate : gatesTo(peer.id())) {
      if (!gate.isClosing() && gate.holdsToken.test(peer)) {
        gate.knownContact = peer;
        return gate;
      }
    }
    if (isFull(peer.id())) {
      throw new FailureException(
          Failure.limit(
              "this node has %d gates, which is the gate.limit; close some, or raise it"
                  .formatted(limit)));
    }
    return add(new GateEndpoint(this, peer.id(), peer, peer::sameNode));
  }

  /** A read-only view of a gate's reasons, which most gates of a job can share. Engine only. */
  Map<String, String> shareUnusedDrivers(Map<String, String> reasons) {
    if (!reasons.equals(lastUnusedDrivers)) {
      lastUnusedDrivers = Collections.unmodifiableMap(reasons);
    }
    return lastUnusedDrivers;
  }

  /** The gate for a link that a peer dialled, made if none waits for it. Null if none may be. */
  public synchronized @Nullable GateEndpoint accept(NodeId peer, Predicate<Contact> holdsToken) {
    GateEndpoint gate = unconnected(peer, holdsToken);
    if (gate != null || closed != null || isFull(peer)) {
      return gate;
    }
    return add(new GateEndpoint(this, peer, null, holdsToken));
  }

  /** A gate that a user has asked for, and that such a peer's link would serve. */
  public synchronized @Nullable GateEndpoint unconnected(NodeId peer, Predicate<Contact> holds) {
    for (GateEndpoint gate : gatesTo(peer)) {
      boolean waiting = gate.state() == State.UNUSED || gate.state() == State.CONNECTING;
      if (waiting && gate.contact != null && holds.test(gate.contact)) {
        return gate;
      }
    }
    return null;
  }

  /** A gate that waits for a rail does not count: a peer that dials anew has given it up. */
  public synchronized boolean hasOpenGate(NodeId peer) {
    return gatesTo(peer).stream()
        .anyMatch(
            gate -> gate.state() == State.OPEN && gate.rails().stream().anyMatch(GateTable::isUp));
  }

  /** The rails of each connected gate to a peer, closing ones included. */
  public synchronized List<GateRails> railsTo(NodeId peer) {
    List<GateEndpoint> known = gatesTo(peer);
    return (known.isEmpty() ? all.snapshot() : known)
        .stream()
            .filter(gate -> gate.peer().equals(peer))
            .flatMap(gate -> Stream.ofNullable(gate.railsIfOpen()))
            .toList();
  }

  public synchronized boolean isClosed() {
    return closed != null;
  }

  public synchronized boolean isFull(NodeId peer) {
    return peer.isStatusClient() ? statusClients.size() >= MAX_STATUS_CLIENTS : all.size() >= limit;
  }

  public synchronized boolean isEmpty() {
    return all.isEmpty() && statusClients.isEmpty();
  }

  /** The gates that are in use or hold unread messages, oldest first. */
  public synchronized List<Endpoint> snapshot() {
    return List.copyOf(all.snapshot());
  }

  /** The counters of all gates, past ones too, added up. */
  public synchronized SortedMap<String, Long> counters() {
    SortedMap<String, Long> sums = new TreeMap<>(pastCounts);
    all.snapshot().forEach(gate -> addCounts(gate.counters().snapshot(), sums));
    sums.put("gates", (long) all.size());
    return sums;
  }

  /** Closes every gate, and makes no more. */
  public void close(Failure why) {
    seal(why).forEach(gate -> gate.closeNow(why));
  }

  /** Fails every gate at once, and makes no more. */
  public void abort(Failure why) {
    for (GateEndpoint gate : seal(why)) {
      try {
        gate.abort(why);
      } catch (RuntimeException inconsistent) {
        NOT_ABORTED.logThrown(inconsistent, "cannot end {}", gate);
      }
    }
  }

  /** The first step of {@link #abort} for an engine that has failed. It allocates nothing. */
  public void failWithoutHeap(Failure why) {
    synchronized (this) {
      closed = why;
    }
    // Only the engine changes the list from now on, and callbacks cannot.
    for (var entry = all.first(); entry != null; entry = entry.next()) {
      try {
        entry.member().failWithoutHeap(why);
      } catch (RuntimeException | Error e) {
        // The next gate must still be told, and abort comes back to this one.
      }
    }
  }

  /** A loss of completed sends that no user has been told of. */
  public @Nullable Failure unreportedLoss() {
    losses.removeIf(Failure::reported);
    return losses.isEmpty() ? null : losses.getFirst();
  }

  /** An ended gate has nothing left to read. */
  synchronized void drained(GateEndpoint gate) {
    List<GateEndpoint> gates = findable.get(gate.peer());
    if (gates != null && gates.remove(gate) && gates.isEmpty()) {
      findable.remove(gate.peer());
    }
    forgetIfDone(gate);
  }

  /** A gate has closed its link. */
  synchronized void released(GateEndpoint gate, @Nullable Failure loss) {
    if (loss != null
        && !gate.peer().isStatusClient()
        && (unreportedLoss() == null || losses.size() < MAX_LOSSES)) {
      losses.add(loss);
    }
    forgetIfDone(gate);
  }

  private synchronized List<GateEndpoint> seal(Failure why) {
    closed = why;
    return Stream.concat(all.snapshot().stream(), statusClients.snapshot().stream()).toList();
  }

  private GateEndpoint add(GateEndpoint gate) {
    findable.computeIfAbsent(gate.peer(), _ -> new ArrayList<>(1)).add(gate);
    (gate.peer().isStatusClient() ? statusClients : all).append(gate.inTable);
    return gate;
  }

  private List<GateEndpoint> gatesTo(NodeId peer) {
    return findable.getOrDefault(peer, List.of());
  }

  private void forgetIfDone(GateEndpoint gate) {
    if (gate.state() == State.ENDED && !gatesTo(gate.peer()).contains(gate)) {
      if (gate.inTable.isIn(all)) {
        addCounts(gate.counters().finalSnapshot(), pastCounts);
      }
      gate.inTable.unlink();
    }
  }

  private static boolean isUp(RailStatus rail) {
    return rail.state() != RailStatus.State.DOWN;
  }

  private static void addCounts(Map<String, Long> counts, Map<String, Long> sums) {
    counts.forEach((name, count) -> sums.merge(name, count, Long::sum));
  }
}
