package io.nm4j.core.gate;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.failure.FailureException;
import io.nm4j.core.gate.GateCore.State;
import io.nm4j.core.gate.Greeting.Verdict;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node's gates by peer, and the accepted links that are not yet proven. {@link #gate} and {@link
 * #counters} are for any thread, and take this object's lock; no message does. The rest is for the
 * engine.
 */
public final class GateTable {
  private static final int MAX_UNPROVEN = 1024;
  private static final int MAX_LOSSES = 64;
  private static final int MAX_PROBES = 8;

  final GateContext context;

  /** Null if only the node's URL reaches it. */
  @Nullable Door door;

  private final int limit;
  private final Counter refused;
  private final Map<Handshake, Timers.Timer> unproven = new LinkedHashMap<>();
  private final List<Failure> losses = new ArrayList<>();

  /** Gates that a URL can still find, oldest first. */
  private final Map<NodeId, List<GateCore>> findable = new HashMap<>();

  /** Those, and gates that still hold a link. */
  private final Set<GateCore> all = new LinkedHashSet<>();

  /** The gates of ping and stat, which are in no list, count or limit that a user sees. */
  private final Set<GateCore> probes = new LinkedHashSet<>();

  private final Map<String, Long> pastCounts = new HashMap<>();
  private @Nullable Failure closed;

  public GateTable(GateContext context, int limit) {
    this.context = context;
    this.limit = limit;
    refused = context.counters().counter("links.refused");
  }

  /** The gate to a peer, made if there is none whose peer has proven this contact's token. */
  public synchronized GateCore gate(Contact peer) throws FailureException {
    if (closed != null) {
      throw new FailureException(closed);
    }
    Token token = new Token(peer.token());
    for (GateCore gate : gatesTo(peer.id())) {
      if (!gate.isClosing() && gate.holdsToken.test(token)) {
        return gate;
      }
    }
    if (isFull(peer.id())) {
      throw new FailureException(
          Failure.limit(
              "this node has %d gates, which is the gate.limit; close some, or raise it"
                  .formatted(limit)));
    }
    return add(new GateCore(this, peer.id(), peer, token::sameAs));
  }

  /** Hands a contact to whoever proves a secret. Only before the loop is driven. */
  public void openDoor(String secret, Contact contact) {
    door = new Door(context, secret, contact);
  }

  /** The gates that are in use or hold unread messages, oldest first. Any thread. */
  public synchronized List<GateCore> snapshot() {
    return List.copyOf(all);
  }

  /** The counters of all gates, past ones too, added up. */
  public synchronized SortedMap<String, Long> counters() {
    SortedMap<String, Long> sums = new TreeMap<>(pastCounts);
    all.forEach(gate -> addCounts(gate, sums));
    sums.put("gates", (long) all.size());
    return sums;
  }

  /** Starts to prove a link that a peer dialled. The oldest unproven one makes way, if need be. */
  public @Nullable LinkListener accept(String driver, Link link) {
    if (isClosed()) {
      return null;
    }
    if (unproven.size() == MAX_UNPROVEN) {
      unproven.keySet().iterator().next().fail("too many unproven links", false);
    }
    Handshake handshake = new Handshake(this, driver, null, this::rejected);
    Timers.Timer deadline = context.loop().timers().timer(() -> handshake.fail("silent", false));
    deadline.setIn(context.peerTimeout().toNanos());
    unproven.put(handshake, deadline);
    handshake.attach(link);
    handshake.connected();
    return handshake;
  }

  /** Closes every gate, and makes no more. */
  public void close(Failure why) {
    for (GateCore gate : seal(why)) {
      gate.closeNow(why);
    }
  }

  /** Fails every gate at once, and makes no more. */
  public void abort(Failure why) {
    for (GateCore gate : seal(why)) {
      gate.lose(why.message());
      gate.closeNow(why);
    }
  }

  public synchronized boolean isEmpty() {
    return all.isEmpty() && probes.isEmpty();
  }

  /** A loss of completed sends that no user has been told of. */
  public @Nullable Failure unreportedLoss() {
    losses.removeIf(Failure::reported);
    return losses.isEmpty() ? null : losses.getFirst();
  }

  boolean isBeingDialledBy(NodeId peer) {
    return unproven.keySet().stream().anyMatch(handshake -> peer.equals(handshake.claimedId()));
  }

  /** Why a link should get no gate, if there is a reason. */
  synchronized @Nullable Verdict objection(Handshake handshake, boolean deciding) {
    if (closed != null) {
      return Verdict.CLOSING;
    }
    if (handshake.dialler() != null || waitingGate(handshake) != null) {
      return null;
    }
    List<GateCore> others = gatesTo(handshake.peer().id());
    if (others.stream().anyMatch(gate -> gate.state() == State.OPEN)) {
      return deciding ? Verdict.DUPLICATE : null;
    }
    return isFull(handshake.peer().id()) ? Verdict.TOO_MANY_GATES : null;
  }

  /** The gate that a chosen link belongs to, made if nobody was waiting for it. */
  synchronized @Nullable GateCore gateFor(Handshake handshake) {
    GateCore gate = handshake.dialler() != null ? handshake.dialler() : waitingGate(handshake);
    if (gate != null || closed != null || isFull(handshake.peer().id())) {
      return gate;
    }
    return add(new GateCore(this, handshake.peer().id(), null, handshake.provenTokens()));
  }

  void proven(Handshake handshake) {
    Timers.Timer deadline = unproven.remove(handshake);
    if (deadline != null) {
      deadline.cancel();
    }
  }

  /** An ended gate has nothing left to read. */
  synchronized void drained(GateCore gate) {
    List<GateCore> gates = findable.get(gate.peer);
    if (gates != null && gates.remove(gate) && gates.isEmpty()) {
      findable.remove(gate.peer);
    }
    forgetIfDone(gate);
  }

  synchronized void released(GateCore gate, @Nullable Failure loss) {
    if (loss != null
        && !gate.peer.isProbe()
        && (unreportedLoss() == null || losses.size() < MAX_LOSSES)) {
      losses.add(loss);
    }
    forgetIfDone(gate);
  }

  private void rejected(Handshake handshake, String reason, boolean passing) {
    proven(handshake);
    refused.increment();
    System.getLogger("io.nm4j")
        .log(System.Logger.Level.DEBUG, "dropped a {0} link: {1}", handshake.driver, reason);
  }

  private @Nullable GateCore waitingGate(Handshake handshake) {
    for (GateCore gate : gatesTo(handshake.peer().id())) {
      boolean waiting = gate.state() == State.UNUSED || gate.state() == State.CONNECTING;
      if (waiting && gate.hasContact() && handshake.provenTokens().test(gate.token())) {
        return gate;
      }
    }
    return null;
  }

  private List<GateCore> seal(Failure why) {
    List<GateCore> gates;
    synchronized (this) {
      closed = why;
      gates = Stream.concat(all.stream(), probes.stream()).toList();
    }
    unproven.forEach(
        (handshake, deadline) -> {
          handshake.abandon();
          deadline.cancel();
        });
    unproven.clear();
    return gates;
  }

  private synchronized boolean isClosed() {
    return closed != null;
  }

  private boolean isFull(NodeId peer) {
    return peer.isProbe() ? probes.size() >= MAX_PROBES : all.size() >= limit;
  }

  private GateCore add(GateCore gate) {
    findable.computeIfAbsent(gate.peer, _ -> new ArrayList<>(1)).add(gate);
    (gate.peer.isProbe() ? probes : all).add(gate);
    return gate;
  }

  private List<GateCore> gatesTo(NodeId peer) {
    return findable.getOrDefault(peer, List.of());
  }

  private void forgetIfDone(GateCore gate) {
    if (gate.state() == State.ENDED && !gatesTo(gate.peer).contains(gate)) {
      probes.remove(gate);
      if (all.remove(gate)) {
        addCounts(gate, pastCounts);
      }
    }
  }

  private static void addCounts(GateCore gate, Map<String, Long> sums) {
    gate.counters().snapshot().forEach((name, count) -> sums.merge(name, count, Long::sum));
  }
}
