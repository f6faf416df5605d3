package io.nm4j.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.TagPattern;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.driver.Link;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.wire.Feature;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.Faults;
import io.nm4j.softhca.wire.Packet;
import io.nm4j.test.simulation.Ledger.Entry;
import io.nm4j.test.simulation.Ledger.Outcome;
import io.nm4j.test.simulation.Ledger.Session;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.QueuePair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/**
 * One seeded run: a few nodes act at random under faults; the faults end; and the promises are
 * checked, as is the return of every buffer and queue pair.
 */
final class Scenario implements AutoCloseable {
  static {
    ExpectedWarnings.hide();
  }

  private static final Duration TIMEOUT = Duration.ofMillis(200);

  private static final int RAILS = 1 << 4;

  private final Cluster cluster;
  private final SplittableRandom random;
  private final Ledger ledger = new Ledger();

  private final List<Actor> actors = ledger.actors;

  /** The latest life of the node on each adapter. */
  private final List<Actor> latest = new ArrayList<>();

  private final Map<Actor, Adapter.Usage> fresh = new HashMap<>();
  private final Set<Set<Adapter>> everCut = new HashSet<>();
  private final List<Packet> datagrams = new ArrayList<>();
  private final boolean outages;
  private final boolean heavyLoss;
  private final boolean preconnected;
  private final Actor.Focus focus;
  private final RailFaults railFaults;

  /** Whether every node announces rails, and their rails are disturbed. */
  private final boolean rails;

  Scenario(long seed) {
    cluster = new Cluster(seed);
    random = cluster.random.split();
    outages = random.nextInt(3) > 0;
    heavyLoss = random.nextInt(10) == 0;
    preconnected = random.nextInt(4) == 0;
    focus = pick(List.of(Actor.Focus.values()));
    rails = random.nextBoolean();
    railFaults = new RailFaults(cluster.fabric, random.split(), TIMEOUT);
    ledger.railsMayFail = rails || outages || heavyLoss;
  }

  /** Runs and checks it. Returns a summary, which is the same for every run of a seed. */
  String run() {
    start();
    disturbPackets();
    for (int step = random.nextInt(20, 160); step > 0; step--) {
      step();
      int gap = random.nextInt(16);
      cluster.run(Duration.ofNanos(gap < 4 ? 0 : random.nextLong(gap < 15 ? 60_000 : 30_000_000)));
    }
    endFaults();
    long wanted = random.nextInt(MessageCalls.TAGS);
    drain(new TagPattern(wanted, -1));
    checkDeliveries(entry -> entry.tag == wanted);
    living().forEach(actor -> actor.services.drain());
    drain(TagPattern.ANY);
    checkDeliveries(entry -> entry.tag != Ledger.CONNECTION_TAG);
    actors.forEach(actor -> actor.services.check());
    checkGates();
    closeGates();
    closeNodes();
    long delivered = ledger.entries.stream().filter(entry -> entry.delivered).count();
    return "%d of %d delivered, %d packets"
        .formatted(
            delivered,
            ledger.entries.size(),
            latest.getFirst().host.adapter.counters().get("packets_sent"));
  }

  @Override
  public void close() {
    cluster.close();
    actors.forEach(actor -> actor.memory.closeAll());
  }

  private void start() {
    Profile kind = pick(Profile.ALL);
    for (int count = random.nextInt(2, 5); count > 0; count--) {
      Profile profile = kind.withMtu(pick(List.of(1024, 4096, 4096)));
      profile = random.nextBoolean() ? profile.withoutLastWqeEvent() : profile;
      profile = random.nextInt(4) == 0 ? profile.withCompletionQueueEntries(96) : profile;
      Ports ports = Ports.add(cluster.fabric, profile, rails ? random.nextInt(1, 4) : 1);
      latest.add(launch(ports, kind.equals(Profile.NO_SRQ)));
    }
    if (preconnected) {
      SimulatedNode.preconnect(latest.stream().map(actor -> actor.host).toList());
    }
  }

  private Actor launch(Ports ports, boolean withoutSrq) {
    int features = random.nextBoolean() ? Feature.ALL : random.nextInt(Feature.ALL);
    SimulatedNode host =
        cluster.node(
            ports,
            "rails=" + pick(List.of("auto", "auto", "1", "2")),
            "peer.timeout=" + TIMEOUT.toMillis() + "ms",
            "ib.memory=" + (withoutSrq ? "640k" : pick(List.of("128k", "256k", "640k"))),
            "ib.send.depth=" + pick(List.of(2, 4, 64)),
            "tag.window=" + pick(List.of("32k", "64k", "512k")),
            "gate.budget=" + pick(List.of("32k", "128k", "4m")),
            "node.budget=" + pick(List.of("256k", "1m", "64m")),
            "features=" + (rails ? features | RAILS : features));
    Actor actor = new Actor("node " + actors.size(), host, ledger, random.split(), focus);
    actors.add(actor);
    fresh.put(actor, ports.usage());
    return actor;
  }

  private void disturbPackets() {
    Faults faults = Faults.NONE.withDelay(Duration.ofNanos(random.nextInt(3) * 5_000L));
    if (heavyLoss || random.nextBoolean()) {
      faults =
          faults
              .withLoss(heavyLoss ? 0.15 : 0.01)
              .withDuplication(0.02)
              .withReordering(0.02, Duration.ofNanos(1L << random.nextInt(14, 22)));
    }
    cluster.fabric.setFaults(faults);
    cluster.fabric.setFilter(
        packet -> {
          railFaults.packetSent();
          return packet.service != QueuePair.Type.UD || replay(packet);
        });
  }

  /** Repeats this datagram later, and has an old one reach its sender ahead of any answer. */
  private boolean replay(Packet datagram) {
    if (random.nextInt(4) == 0) {
      cluster.fabric.inject(datagram, 1L << random.nextInt(12, 28));
    }
    List<Packet> old = datagrams.stream().filter(d -> d.route.isReverseOf(datagram.route)).toList();
    if (!old.isEmpty() && random.nextInt(3) == 0) {
      cluster.fabric.inject(pick(old), 0);
    }
    return datagrams.add(datagram);
  }

  private void step() {
    int slot = random.nextInt(latest.size());
    Actor actor = latest.get(slot);
    if (!actor.isAlive()) {
      if (actor.host.engine.closed().isDone() && random.nextInt(3) == 0) {
        actor.host.ports.adapters().forEach(port -> Ports.setState(port, Port.State.ACTIVE));
        latest.set(slot, launch(actor.host.ports, fresh.get(actor).sharedReceives() == 0));
      }
      return;
    }
    Actor peer = random.nextInt(20) == 0 ? pick(actors) : pick(latest);
    peer =
        peer.equals(actor)
            ? latest.get((slot + random.nextInt(latest.size())) % latest.size())
            : peer;
    if (rails && random.nextInt(10) == 0) {
      railFaults.prepare(actor.host.ports, peer.host.ports);
    }
    switch (random.nextInt(outages ? 0 : 5, 100)) {
      case 0 -> actor.host.crash();
      case 1 -> actor.closeNode();
      case 2 -> cut(actor.host.ports, peer.host.ports);
      case 3, 4 -> pause(actor);
      case 5, 6 -> actor.closeGate(actor.sessionWith(peer));
      case 9, 10 -> exhaustHeap(actor.host);
      case 7, 8 -> largeMessages(actor, peer);
      default -> actor.act(actor.sessionWith(peer));
    }
  }

  /** Many large messages on one tag, with cancels on both sides while they move. */
  private void largeMessages(Actor sender, Actor receiver) {
    long tag = random.nextInt(MessageCalls.TAGS);
    int count = random.nextInt(3, 12);
    List<CheckedSubscriber<?>> calls = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      calls.add(sender.messages.sendLarge(sender.sessionWith(receiver), tag));
      if (receiver.isAlive()) {
        calls.add(receiver.messages.receiveLarge(receiver.sessionWith(sender), tag));
      }
    }
    for (int cancels = random.nextInt(count); cancels > 0; cancels--) {
      cluster.fabric.schedule(random.nextLong(1L << random.nextInt(14, 20)), pick(calls)::cancel);
    }
  }

  private void exhaustHeap(SimulatedNode host) {
    if (outages && random.nextInt(6) == 0) {
      host.failInTimer(random.nextLong(100_000));
    } else if (outages) {
      host.failingAllocations = random.nextInt(1, 4);
    }
  }

  private void cut(Ports one, Ports other) {
    if (!one.equals(other)) {
      everCut.add(Set.of(one.get(0), other.get(0)));
      long duration = aWhile();
      for (Adapter here : one.adapters()) {
        for (Adapter there : other.adapters()) {
          cluster.fabric.partition(here, there);
          cluster.fabric.schedule(duration, () -> cluster.fabric.heal(here, there));
        }
      }
    }
  }

  private void pause(Actor actor) {
    actor.everPaused = true;
    actor.host.pause();
    cluster.fabric.schedule(aWhile(), actor.host::resume);
  }

  private long aWhile() {
    return random.nextLong(random.nextBoolean() ? 2_000_000 : 2 * TIMEOUT.toNanos());
  }

  private void endFaults() {
    cluster.run(Duration.ofNanos(aWhile()));
    actors.forEach(actor -> actor.callsFromCallbacks = 0);
    actors.forEach(actor -> actor.host.failingAllocations = 0);
    cluster.run(TIMEOUT.multipliedBy(2));
    railFaults.end();
    cluster.fabric.setFaults(Faults.NONE);
    cluster.fabric.setFilter(_ -> true);
  }

  private void drain(TagPattern tags) {
    living().forEach(actor -> actor.messages.drain(tags));
    cluster.run(TIMEOUT.multipliedBy(3));
  }

  private void checkDeliveries(Predicate<Entry> wanted) {
    for (Entry entry : ledger.entries.stream().filter(wanted).toList()) {
      Session session = entry.session;
      boolean kept = session.peer.isAlive() && !session.peer.closedPeers.contains(session.owner);
      if (entry.outcome == Outcome.CONFIRMED && kept) {
        ledger.check(entry.delivered, "confirmed, yet lost", entry);
      } else if (session.ending == null && !entry.outcome.mayBeSkipped()) {
        ledger.check(entry.delivered, "wanted, yet stuck on an open gate", entry);
        ledger.check(
            entry.outcome != Outcome.PENDING && entry.outcome != Outcome.FAILED,
            "not completed",
            entry);
      }
    }
    assertThat(ledger.violations).isEmpty();
  }

  private void checkGates() {
    for (Session session : ledger.sessions.values()) {
      if (session.ending == null) {
        boolean used = !session.gate.driver().equals("none");
        ledger.check(!used || session.peer.isAlive(), "outlived its peer", session);
        ledger.check(session.farEnd == null || session.farEnd.ending == null, "half open", session);
      } else if (session.ending.kind() == Failure.Kind.LOST) {
        ledger.check(mayBeLost(session), "lost with no cause", session);
      }
    }
    for (Actor actor : actors) {
      for (CheckedSubscriber<?> subscriber : actor.subscribers) {
        boolean over = subscriber.session != null && subscriber.session.ending != null;
        over |= subscriber.mustEnd;
        ledger.check(!over || !subscriber.isOpen(), "never ended", subscriber);
      }
      // The engine dials again when a new link breaks, which would hide a bad handshake.
      boolean faultless = !outages && !heavyLoss && !rails;
      ledger.check(
          !faultless || actor.host.counter("connections.failed") == 0, "a link broke", actor);
      boolean quiet =
          preconnected && faultless && actors.stream().allMatch(a -> a.closedPeers.isEmpty());
      ledger.check(!quiet || actor.host.counter("datagrams.sent") == 0, "sent a datagram", actor);
    }
    assertThat(ledger.violations).isEmpty();
  }

  /**
   * A pause may spoil connecting or closing, which have deadlines, but never a working gate. A
   * paused node cannot replace a rail, and a gate that has closed cannot send its CLOSE again.
   */
  private boolean mayBeLost(Session session) {
    Actor one = session.owner;
    Actor other = session.peer;
    boolean paused = one.everPaused || other.everPaused;
    boolean closed = one.closedPeers.contains(other) || other.closedPeers.contains(one);
    boolean worked = session.farEnd != null;
    return heavyLoss
        || !one.isAlive()
        || !other.isAlive()
        || everCut.contains(new HashSet<>(List.of(one.host.adapter, other.host.adapter)))
        || (paused && (closed || rails))
        || (closed && rails)
        || ((paused || closed || rails) && !worked);
  }

  private void closeGates() {
    for (Actor actor : living()) {
      actor.windows.check();
      actor.memory.closeAll();
      actors.forEach(peer -> actor.closeGate(actor.sessionWith(peer)));
    }
    for (Session session : ledger.sessions.values()) {
      var _ = NodeAccess.get().endpoint(session.gate).close();
    }
    cluster.run(TIMEOUT.multipliedBy(3));
    for (Actor actor : living()) {
      Adapter.Usage usage = actor.host.ports.usage();
      int ports = actor.host.ports.adapters().size();
      int unusedSlots = preconnected ? ports * (latest.size() - 1) : 0;
      assertThat(usage.queuePairs() - ports)
          .as("queue pairs of %s", actor)
          .isBetween(0, unusedSlots);
      // The receive pool grows by 256 buffers at a time, and nothing else stays registered.
      long grown = usage.registeredBytes() - fresh.get(actor).registeredBytes();
      assertThat(grown % (256L * Link.PACKET_BYTES)).isZero();
      long shared = fresh.get(actor).sharedReceives();
      assertThat((long) usage.sharedReceives())
          .isEqualTo(shared == 0 ? 0 : shared + grown / Link.PACKET_BYTES);
      assertThat(actor.host.counter("sends.buffers")).as("send buffers of %s", actor).isZero();
      assertThat(actor.host.node.counters())
          .containsEntry("gates", 0L)
          .containsEntry("buffers.bytes", 0L);
      assertThat(actor.host.engine.loop().timers().earliest()).isEqualTo(Long.MAX_VALUE);
    }
  }

  private void closeNodes() {
    living().forEach(Actor::closeNode);
    cluster.await(TIMEOUT, () -> actors.stream().allMatch(a -> a.host.engine.closed().isDone()));
    for (Actor actor : actors) {
      actor.services.readLeftovers();
      actor.subscribers.forEach(
          subscriber -> ledger.check(!subscriber.isOpen(), "never ended", subscriber));
      actor.windows.check();
      actor.memory.check();
      assertThat(actor.host.ports.usage()).isEqualTo(Adapter.Usage.NONE);
      assertThat(actor.host.adapter.counters())
          .containsEntry("cq_overruns", 0L)
          .containsEntry("queue_full", 0L);
    }
    assertThat(ledger.violations).isEmpty();
  }

  private List<Actor> living() {
    return latest.stream().filter(Actor::isAlive).toList();
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
