package io.nm4j.test.simulation;

import io.nm4j.LimitExceededException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.test.simulation.Ledger.Entry;
import io.nm4j.test.simulation.Ledger.Outcome;
import io.nm4j.test.simulation.Ledger.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** The user of one life of one node, who calls the public API at random, from callbacks too. */
final class Actor {
  static final int LONGEST = 90_000;

  private static final int[] THRESHOLDS = {32, 200, 1024, 4096, 16_384, 32_768};

  /** The kind of call that a run makes most. An even mix would reach no kind's deep states. */
  enum Focus {
    MESSAGES,
    WINDOWS,
    SERVICES
  }

  final SimulatedNode host;
  final Ledger ledger;
  final SplittableRandom random;
  final UserMemory memory;
  final MessageCalls messages;
  final WindowCalls windows;
  final ServiceCalls services;
  final List<CheckedSubscriber<?>> subscribers = new ArrayList<>();

  /** The peers to which it has closed a gate, and so may have dropped unread messages. */
  final Set<Actor> closedPeers = new HashSet<>();

  boolean closing;
  boolean everPaused;

  /** How many more calls it may make from callbacks. */
  int callsFromCallbacks = 20;

  private final String name;
  private final Focus focus;

  Actor(String name, SimulatedNode host, Ledger ledger, SplittableRandom random, Focus focus) {
    this.name = name;
    this.host = host;
    this.ledger = ledger;
    this.random = random;
    this.focus = focus;
    memory = new UserMemory(this);
    messages = new MessageCalls(this);
    windows = new WindowCalls(this);
    services = new ServiceCalls(this);
    if (focus == Focus.SERVICES) {
      services.listen();
    }
  }

  boolean isAlive() {
    return !closing && !host.hasCrashed();
  }

  Session sessionWith(Actor peer) {
    return ledger.session(this, peer, host.gate(peer.host));
  }

  /** Makes one call, on a gate that may have ended. */
  void act(Session session) {
    int choice = random.nextInt(20);
    if (choice < 2) {
      anySubscriber().forEach(subscriber -> subscriber.request(random.nextInt(1, 9)));
    } else if (choice < 4) {
      anySubscriber().forEach(CheckedSubscriber::cancel);
    } else {
      switch (choice < 15 ? focus : pick(List.of(Focus.values()))) {
        case MESSAGES -> messages.call(session);
        case WINDOWS -> windows.call(session);
        case SERVICES -> services.call(session);
      }
    }
  }

  /** Called from a callback. Now and then it makes another call there. */
  void perhapsAct(Session session) {
    if (callsFromCallbacks > 0 && !host.hasCrashed() && random.nextInt(8) == 0) {
      callsFromCallbacks--;
      if (random.nextInt(40) == 0) {
        closeGate(session);
      } else {
        act(session);
      }
    }
  }

  void closeGate(Session session) {
    closedPeers.add(session.peer);
    var _ =
        NodeAccess.get()
            .endpoint(session.gate)
            .close()
            .thenAccept(
                loss -> {
                  if (loss == null && !host.hasCrashed()) {
                    session.confirm(session.sent);
                  }
                });
  }

  void closeNode() {
    closing = true;
    var _ =
        host.close()
            .thenAccept(
                loss -> {
                  for (Session session : ledger.sessions.values()) {
                    if (loss == null
                        && session.owner.equals(this)
                        && !session.sawLoss
                        && !closedPeers.contains(session.peer)) {
                      session.confirm(session.sent);
                    }
                  }
                });
  }

  /** Takes the gate that the call is on, or null if it outlives any one gate. */
  <T> CheckedSubscriber<T> subscriber(Session session, String what, long demand) {
    CheckedSubscriber<T> subscriber = new CheckedSubscriber<>(ledger, session, what, demand);
    subscriber.mayLackMemory = () -> session != null && session.peer.host.everOutOfMemory;
    subscribers.add(subscriber);
    return subscriber;
  }

  /** A subscriber that records the outcome of a send of these messages, then reuses the source. */
  CheckedSubscriber<Void> sendSubscriber(
      Session session, List<Entry> entries, Runnable reuseSource) {
    CheckedSubscriber<Void> subscriber = subscriber(session, "a send", 1);
    subscriber.onCancel =
        () -> {
          entries.forEach(entry -> entry.outcome = Outcome.CANCELLED);
          reuseSource.run();
        };
    subscriber.onEnd =
        error -> {
          Outcome outcome =
              switch (error) {
                case null -> Outcome.COMPLETED;
                case LimitExceededException _ -> Outcome.REFUSED;
                default -> Outcome.FAILED;
              };
          for (Entry entry : entries) {
            entry.outcome = outcome;
            ledger.check(error != null || !entry.skipped, "skipped, yet completed", entry);
          }
          reuseSource.run();
          perhapsAct(session);
        };
    return subscriber;
  }

  long anyDemand() {
    return random.nextInt(4) == 0 ? Long.MAX_VALUE : random.nextInt(4);
  }

  int anyLength() {
    return switch (random.nextInt(16)) {
      case 0 -> random.nextInt(Ledger.SHORTEST, LONGEST);
      case 1, 2, 3 -> THRESHOLDS[random.nextInt(THRESHOLDS.length)] + random.nextInt(-24, 25);
      default -> random.nextInt(Ledger.SHORTEST, 400);
    };
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** One open subscription, most likely a recent one; or none. */
  private List<CheckedSubscriber<?>> anySubscriber() {
    List<CheckedSubscriber<?>> open =
        subscribers.stream().filter(CheckedSubscriber::isOpen).toList();
    int back = random.nextBoolean() ? random.nextInt(3) : random.nextInt(open.size() + 1);
    return back < open.size() ? List.of(open.get(open.size() - 1 - back)) : List.of();
  }

  @Override
  public String toString() {
    return name;
  }
}
