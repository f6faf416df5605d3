package io.nm4j.simulation;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.nm4j.Encoder;
import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.MessageSource;
import io.nm4j.TagPattern;
import io.nm4j.WritableView;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.simulation.Ledger.Entry;
import io.nm4j.simulation.Ledger.Fate;
import io.nm4j.simulation.Ledger.Session;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The user of one life of one node, who calls the public API at random, from callbacks too. */
final class Actor {
  static final int TAGS = 4;

  private static final byte MARKER = 'Z';
  private static final int LONGEST = 90_000;
  private static final byte[] MARKERS = "Z".repeat(LONGEST).getBytes(US_ASCII);
  private static final int[] THRESHOLDS = {32, 200, 1024, 4096, 16_384, 32_768};
  private static final Encoder<Entry> ENCODER =
      new Encoder<>() {
        @Override
        public int size(Entry entry) {
          return entry.length;
        }

        @Override
        public void encode(Entry entry, WritableView view) {
          view.copyFrom(0, entry.bytes(), 0, entry.length);
        }
      };

  private record Decoded(Gate source, long tag, MemorySegment bytes) {}

  final SimulatedNode host;
  final List<Watcher<?>> watchers = new ArrayList<>();

  /** The peers to which it has closed a gate, and so may have dropped unread messages. */
  final Set<Actor> shunned = new HashSet<>();

  /** Memory that was given back to the user, and must still hold the marker. */
  final List<byte[]> marked = new ArrayList<>();

  boolean closing;
  boolean everPaused;

  /** How many more calls it may make from callbacks. */
  int whims = 20;

  private final String name;
  private final Ledger ledger;
  private final SplittableRandom random;

  Actor(String name, SimulatedNode host, Ledger ledger, SplittableRandom random) {
    this.name = name;
    this.host = host;
    this.ledger = ledger;
    this.random = random;
  }

  boolean isAlive() {
    return !closing && !host.hasCrashed();
  }

  Session sessionWith(Actor peer) {
    return ledger.session(this, peer, host.gate(peer.host));
  }

  /** Makes one call, on a gate that may have ended. */
  void act(Session session) {
    switch (random.nextInt(20)) {
      case 0, 1, 2, 3, 4, 5 -> send(session);
      case 6 -> IntStream.range(0, random.nextInt(40)).forEach(_ -> send(session));
      case 7, 8 -> stream(session);
      case 9 -> flush(session);
      case 10, 11 -> receiveMany(random.nextBoolean() ? session : null);
      case 12, 13 -> receiveOne(random.nextBoolean() ? session : null);
      case 14, 15 -> receiveInto(session);
      case 16, 17 -> anyWatcher().forEach(watcher -> watcher.request(random.nextInt(1, 9)));
      default -> anyWatcher().forEach(Watcher::cancel);
    }
  }

  /** Takes everything that matches, from every gate. */
  void drain(TagPattern tags) {
    Watcher<Message> watcher = watch(null, "drain", Long.MAX_VALUE);
    watcher.onValue = m -> took(m.source(), m.tag(), m.bytes());
    host.node.receive(tags).subscribe(watcher);
  }

  void closeGate(Session session) {
    shunned.add(session.peer);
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
                        && !shunned.contains(session.peer)) {
                      session.confirm(session.sent);
                    }
                  }
                });
  }

  private void send(Session session) {
    Entry entry = ledger.record(session, random.nextInt(TAGS), anyLength());
    byte[] source = entry.bytes();
    Mono<Void> send =
        switch (random.nextInt(4)) {
          case 0 -> session.gate.send(entry.tag, MemorySegment.ofArray(source));
          case 1 -> session.gate.sendUrgent(entry.tag, source);
          default -> session.gate.send(entry.tag, source);
        };
    track(session, List.of(entry), send, () -> Arrays.fill(source, MARKER));
  }

  private void stream(Session session) {
    long tag = random.nextInt(TAGS);
    List<Entry> entries =
        IntStream.range(0, random.nextInt(30))
            .mapToObj(_ -> ledger.record(session, tag, anyLength()))
            .toList();
    Flux<Entry> elements = Flux.fromIterable(entries);
    Mono<Void> send =
        random.nextBoolean()
            ? session.gate.send(tag, elements.map(Entry::bytes))
            : session.gate.send(tag, elements, ENCODER);
    track(session, entries, send, () -> {});
  }

  private void track(Session session, List<Entry> entries, Mono<Void> send, Runnable reuseSource) {
    Watcher<Void> watcher = watch(session, "a send", 1);
    watcher.onCancel =
        () -> {
          entries.forEach(entry -> entry.fate = Fate.CANCELLED);
          reuseSource.run();
        };
    watcher.onEnd =
        error -> {
          entries.forEach(entry -> entry.fate = error == null ? Fate.COMPLETED : Fate.FAILED);
          reuseSource.run();
          whim(session);
        };
    send.subscribe(watcher);
  }

  private void flush(Session session) {
    List<Entry> before = session.sent.stream().filter(e -> e.fate == Fate.COMPLETED).toList();
    Watcher<Void> watcher = watch(session, "a flush", 1);
    watcher.onEnd = error -> session.confirm(error == null ? before : List.of());
    session.gate.flush().subscribe(watcher);
  }

  private void receiveMany(Session session) {
    long demand = random.nextInt(4) == 0 ? Long.MAX_VALUE : random.nextInt(4);
    if (random.nextBoolean()) {
      Watcher<Message> watcher = watch(session, "a stream", demand);
      watcher.onValue = m -> took(m.source(), m.tag(), m.bytes());
      source(session).receive(anyPattern()).subscribe(watcher);
      return;
    }
    Watcher<Decoded> watcher = watch(session, "a decoded stream", demand);
    watcher.onValue = m -> took(m.source(), m.tag(), m.bytes().toArray(JAVA_BYTE));
    source(session)
        .receive(
            anyPattern(),
            view -> {
              if (random.nextInt(20) == 0) {
                ledger.delivered(this, view.source(), view.tag(), view.toByteArray());
                throw new Watcher.Planned();
              }
              return new Decoded(
                  view.source(), view.tag(), MemorySegment.ofArray(view.toByteArray()));
            })
        .subscribe(watcher);
  }

  private void receiveOne(Session session) {
    Watcher<Message> watcher = watch(session, "one receive", 1);
    watcher.onValue = m -> took(m.source(), m.tag(), m.bytes());
    Duration patience = Duration.ofNanos(1L << random.nextInt(10, 28));
    (random.nextBoolean()
            ? source(session).receiveOne(anyPattern())
            : source(session).receiveOne(anyPattern(), patience))
        .subscribe(watcher);
  }

  private void receiveInto(Session session) {
    byte[] target = new byte[random.nextBoolean() ? LONGEST : anyLength()];
    long tag = random.nextInt(TAGS);
    Watcher<Long> watcher = watch(session, "a receive into memory", 1);
    watcher.onValue = length -> took(session.gate, tag, Arrays.copyOf(target, length.intValue()));
    watcher.onCancel =
        () -> {
          Arrays.fill(target, MARKER);
          marked.add(target);
        };
    watcher.onEnd = _ -> watcher.onCancel.run();
    session.gate.receiveInto(tag, MemorySegment.ofArray(target)).subscribe(watcher);
  }

  boolean markersAreIntact() {

    return marked.stream().allMatch(m -> Arrays.equals(m, 0, m.length, MARKERS, 0, m.length));
  }

  private void took(Gate source, long tag, byte[] bytes) {
    Session session = ledger.delivered(this, source, tag, bytes);
    if (session != null) {
      whim(session);
    }
  }

  private void whim(Session session) {
    if (whims > 0 && !host.hasCrashed() && random.nextInt(8) == 0) {
      whims--;
      if (random.nextInt(40) == 0) {
        closeGate(session);
      } else {
        act(session);
      }
    }
  }

  private <T> Watcher<T> watch(Session session, String what, long demand) {
    Watcher<T> watcher = new Watcher<>(ledger, session, what, demand);
    watchers.add(watcher);
    return watcher;
  }

  /** One open subscription, most likely a recent one; or none. */
  private List<Watcher<?>> anyWatcher() {
    List<Watcher<?>> open = watchers.stream().filter(Watcher::isOpen).toList();
    int back = random.nextBoolean() ? random.nextInt(3) : random.nextInt(open.size() + 1);
    return back < open.size() ? List.of(open.get(open.size() - 1 - back)) : List.of();
  }

  private MessageSource source(Session session) {
    return session == null ? host.node : session.gate;
  }

  private TagPattern anyPattern() {
    return switch (random.nextInt(6)) {
      case 0 -> TagPattern.ANY;
      case 1 -> new TagPattern(random.nextInt(2), 1);
      default -> new TagPattern(random.nextInt(TAGS), -1);
    };
  }

  private int anyLength() {
    return switch (random.nextInt(16)) {
      case 0 -> random.nextInt(Ledger.SHORTEST, LONGEST);
      case 1, 2, 3 -> THRESHOLDS[random.nextInt(THRESHOLDS.length)] + random.nextInt(-24, 25);
      default -> random.nextInt(Ledger.SHORTEST, 400);
    };
  }

  @Override
  public String toString() {
    return name;
  }
}
