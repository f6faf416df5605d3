package io.nm4j.test.simulation;

import io.nm4j.Connection;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.Message;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.test.simulation.Ledger.Entry;
import io.nm4j.test.simulation.Ledger.Outcome;
import io.nm4j.test.simulation.Ledger.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An actor's one service, and its connections in either role. */
final class ServiceCalls {
  private static final String NAME = "service";

  /** This node's end of a connection. */
  private static final class End {
    final Connection connection;

    /** Records the connection's messages. */
    final Session messages;

    final Session gate;
    boolean outboundClosed;
    boolean closed;
    boolean inboundCompleted;
    boolean closeSignalled;

    /** Sends that were subscribed after this side had closed its outbound. */
    final List<Entry> late = new ArrayList<>();

    End(Connection connection, Session gate) {
      this.connection = connection;
      this.gate = gate;
      messages = new Session(gate.owner, gate.peer, gate.gate);
    }

    @Override
    public String toString() {
      return "a connection on " + gate;
    }
  }

  private final Actor actor;
  private final Ledger ledger;
  private final SplittableRandom random;
  private final List<End> ends = new ArrayList<>();
  private final List<CheckedSubscriber<Message>> readers = new ArrayList<>();
  private CheckedSubscriber<Connection> listener;

  /**
   * Whether it has cancelled a listener or a connect, which closes connections that it never saw.
   */
  private boolean closedUnseen;

  ServiceCalls(Actor actor) {
    this.actor = actor;
    ledger = actor.ledger;
    random = actor.random;
  }

  void call(Session session) {
    if (ends.isEmpty() || random.nextInt(8) == 0) {
      listen();
      connect(session);
      return;
    }
    End end = actor.pick(ends.subList(Math.max(0, ends.size() - 3), ends.size()));
    switch (random.nextInt(16)) {
      case 0, 1, 2, 3, 4 -> send(end, 1);
      case 5, 6, 7 -> send(end, random.nextInt(20));
      case 8, 9, 10, 11, 12 -> read(end, actor.anyDemand());
      case 13, 14 -> closeOutbound(end);
      default -> close(end);
    }
  }

  /** Listens, unless it does already. */
  void listen() {
    if (listener == null || !listener.isOpen()) {
      listener = actor.subscriber(null, "a listener", actor.anyDemand());
      listener.onValue = this::add;
      listener.onCancel = () -> closedUnseen = true;
      actor.host.node.listen(NAME).subscribe(listener);
    }
  }

  /** Accepts every connection, and reads all that each has. */
  void drain() {
    List.copyOf(ends).forEach(end -> read(end, Long.MAX_VALUE));
    if (listener != null && listener.isOpen()) {
      listener.onValue = connection -> read(add(connection), Long.MAX_VALUE);
      listener.request(Long.MAX_VALUE);
    }
  }

  /** What has arrived on a connection outlives the node, and its stream ends only after that. */
  void readLeftovers() {
    readers.stream().filter(CheckedSubscriber::isOpen).forEach(r -> r.request(Long.MAX_VALUE));
  }

  /** Checks each connection, once every living actor has drained. */
  void check() {
    for (End end : ends) {
      end.late.forEach(entry -> ledger.check(!entry.delivered, "sent after the close", entry));
      End far = farEnd(end);
      ServiceCalls peer = end.gate.peer.services;
      // Until a message has arrived, any connection that the peer closed may be this one.
      boolean peerClosed =
          far != null
              ? far.closed
              : peer.closedUnseen
                  || peer.ends.stream().anyMatch(e -> e.closed && e.messages.farEnd == null);
      if (end.gate.ending != null || end.closed) {
        ledger.check(end.closeSignalled, "onClose never signalled", end);
      }
      if (end.gate.ending == null && !peerClosed) {
        checkSends(end);
      }
      if (end.gate.ending == null && far != null) {
        boolean finished = end.closed || far.closed || far.outboundClosed;
        ledger.check(end.inboundCompleted == finished, "inbound ended wrongly, or not", end);
        boolean over = end.closed || far.closed || (end.outboundClosed && far.outboundClosed);
        ledger.check(end.closeSignalled == over, "onClose signalled wrongly, or not", end);
      }
    }
  }

  private void checkSends(End end) {
    for (Entry entry : end.messages.sent) {
      boolean mayFail = end.closed || end.late.contains(entry);
      if (entry.outcome == Outcome.COMPLETED) {
        ledger.check(entry.delivered, "completed on a connection, yet lost", entry);
      } else if (!entry.outcome.mayBeSkipped()) {
        ledger.check(mayFail && entry.outcome == Outcome.FAILED, "not completed", entry);
      }
    }
  }

  private static End farEnd(End end) {
    return end.gate.peer.services.ends.stream()
        .filter(other -> other.messages.equals(end.messages.farEnd))
        .findAny()
        .orElse(null);
  }

  private void connect(Session session) {
    if (!actor.isAlive()) {
      return; // A closed node throws instead of giving a gate.
    }
    // A connect takes the current gate, which the session of a callback may no longer be.
    Session current = actor.sessionWith(session.peer);
    CheckedSubscriber<Connection> subscriber = actor.subscriber(current, "a connect", 1);
    subscriber.mustEnd = true;
    subscriber.mayFailWith = ConnectionRefusedException.class::isInstance;
    subscriber.onValue = this::add;
    subscriber.onCancel = () -> closedUnseen = true;
    actor.host.node.connect(session.peer.host.node.url(), NAME).subscribe(subscriber);
  }

  private End add(Connection connection) {
    var peerId = NodeAccess.get().endpoint(connection.gate()).peer();
    Actor peer =
        ledger.actors.stream()
            .filter(a -> a.host.engine.id().equals(peerId))
            .findAny()
            .orElseThrow();
    End end = new End(connection, ledger.session(actor, peer, connection.gate()));
    ends.add(end);
    var _ =
        connection
            .onClose()
            .onErrorComplete()
            .subscribe(null, null, () -> end.closeSignalled = true);
    if (actor.callsFromCallbacks > 0 && random.nextBoolean()) {
      send(end, 1);
    }
    return end;
  }

  private void send(End end, int count) {
    List<Entry> entries =
        IntStream.range(0, count)
            .mapToObj(_ -> ledger.record(end.messages, Ledger.CONNECTION_TAG, actor.anyLength()))
            .toList();
    if (end.outboundClosed) {
      end.late.addAll(entries);
    }
    Mono<Void> send =
        count == 1
            ? end.connection.send(entries.getFirst().bytes())
            : end.connection.send(Flux.fromIterable(entries).map(Entry::bytes));
    CheckedSubscriber<Void> subscriber = actor.sendSubscriber(end.gate, entries, () -> {});
    subscriber.mustEnd = true;
    send.subscribe(subscriber);
  }

  private void read(End end, long demand) {
    // With no demand it may outlive the gate, since what has arrived can still be read.
    CheckedSubscriber<Message> subscriber = actor.subscriber(null, "an inbound stream", demand);
    subscriber.onValue =
        message -> {
          ledger.check(!end.inboundCompleted, "a message after the end of the stream", end);
          ledger.delivered(actor, _ -> end.messages, Ledger.CONNECTION_TAG, message.bytes());
          actor.perhapsAct(end.gate);
        };
    subscriber.onEnd = error -> end.inboundCompleted |= error == null;
    readers.add(subscriber);
    end.connection.inbound().subscribe(subscriber);
  }

  private void closeOutbound(End end) {
    end.outboundClosed = true;
    CheckedSubscriber<Void> subscriber = actor.subscriber(end.gate, "a half close", 1);
    subscriber.mustEnd = true;
    end.connection.closeOutbound().subscribe(subscriber);
  }

  private void close(End end) {
    end.closed = true;
    actor.host.submit(end.connection::close);
  }
}
