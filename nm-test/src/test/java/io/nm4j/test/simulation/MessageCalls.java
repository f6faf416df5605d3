package io.nm4j.test.simulation;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nm4j.Encoder;
import io.nm4j.Gate;
import io.nm4j.Message;
import io.nm4j.MessageSource;
import io.nm4j.SegmentTooSmallException;
import io.nm4j.TagPattern;
import io.nm4j.WritableView;
import io.nm4j.test.simulation.CheckedSubscriber.DecoderFailure;
import io.nm4j.test.simulation.Ledger.Entry;
import io.nm4j.test.simulation.Ledger.Outcome;
import io.nm4j.test.simulation.Ledger.Session;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An actor's sends and receives on tags. The ledger checks what they deliver. */
final class MessageCalls {
  static final int TAGS = 4;

  private static final int SHORTEST_LARGE = 16_385;
  private static final int LONGEST_LARGE = 40_000;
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

  private final Actor actor;
  private final Ledger ledger;
  private final SplittableRandom random;

  MessageCalls(Actor actor) {
    this.actor = actor;
    ledger = actor.ledger;
    random = actor.random;
  }

  void call(Session session) {
    switch (random.nextInt(16)) {
      case 0, 1, 2, 3, 4, 5 -> sendAny(session);
      case 6 -> IntStream.range(0, random.nextInt(40)).forEach(_ -> sendAny(session));
      case 7, 8 -> stream(session);
      case 9 -> flush(session);
      case 10, 11 -> receiveMany(random.nextBoolean() ? session : null);
      case 12, 13 -> receiveOne(random.nextBoolean() ? session : null, anyPattern());
      default ->
          receiveInto(
              session,
              random.nextInt(TAGS),
              random.nextBoolean() ? Actor.LONGEST : actor.anyLength());
    }
  }

  /** Takes everything that matches, from every gate. */
  void drain(TagPattern tags) {
    actor.host.node.receive(tags).subscribe(receiver(null, "drain", Long.MAX_VALUE));
  }

  CheckedSubscriber<?> sendLarge(Session session, long tag) {
    return send(session, tag, random.nextInt(SHORTEST_LARGE, LONGEST_LARGE));
  }

  CheckedSubscriber<?> receiveLarge(Session session, long tag) {
    return random.nextBoolean()
        ? receiveInto(session, tag, LONGEST_LARGE)
        : receiveOne(session, new TagPattern(tag, -1));
  }

  private void sendAny(Session session) {
    send(session, random.nextInt(TAGS), actor.anyLength());
  }

  private CheckedSubscriber<?> send(Session session, long tag, int length) {
    UserMemory.Block source = actor.memory.take(length);
    Entry entry = ledger.record(session, tag, length);
    source.segment.copyFrom(MemorySegment.ofArray(entry.bytes()));
    boolean urgent = random.nextInt(4) == 0;
    Mono<Void> send;
    if (source.segment.heapBase().orElse(null) instanceof byte[] array && random.nextInt(4) > 0) {
      send = urgent ? session.gate.sendUrgent(tag, array) : session.gate.send(tag, array);
    } else {
      send =
          urgent
              ? session.gate.sendUrgent(tag, source.segment)
              : session.gate.send(tag, source.segment);
    }
    CheckedSubscriber<Void> subscriber =
        actor.sendSubscriber(session, List.of(entry), source::reuse);
    send.subscribe(subscriber);
    source.perhapsClose();
    return subscriber;
  }

  private void stream(Session session) {
    long tag = random.nextInt(TAGS);
    List<Entry> entries =
        IntStream.range(0, random.nextInt(30))
            .mapToObj(_ -> ledger.record(session, tag, actor.anyLength()))
            .toList();
    Flux<Entry> elements = Flux.fromIterable(entries);
    Mono<Void> send =
        random.nextBoolean()
            ? session.gate.send(tag, elements.map(Entry::bytes))
            : session.gate.send(tag, elements, ENCODER);
    send.subscribe(actor.sendSubscriber(session, entries, () -> {}));
  }

  private void flush(Session session) {
    List<Entry> before = session.sent.stream().filter(e -> e.outcome == Outcome.COMPLETED).toList();
    CheckedSubscriber<Void> subscriber = actor.subscriber(session, "a flush", 1);
    subscriber.mustEnd = true;
    subscriber.onEnd = error -> session.confirm(error == null ? before : List.of());
    session.gate.flush().subscribe(subscriber);
  }

  private void receiveMany(Session session) {
    long demand = actor.anyDemand();
    if (random.nextBoolean()) {
      source(session).receive(anyPattern()).subscribe(receiver(session, "a stream", demand));
      return;
    }
    CheckedSubscriber<Decoded> subscriber = actor.subscriber(session, "a decoded stream", demand);
    subscriber.mayFailWith = DecoderFailure.class::isInstance;
    subscriber.onValue = m -> took(m.source(), m.tag(), m.bytes().toArray(JAVA_BYTE));
    source(session)
        .receive(
            anyPattern(),
            view -> {
              if (random.nextInt(20) == 0) {
                ledger.delivered(actor, view.source(), view.tag(), view.toByteArray());
                throw new DecoderFailure();
              }
              return new Decoded(
                  view.source(), view.tag(), MemorySegment.ofArray(view.toByteArray()));
            })
        .subscribe(subscriber);
  }

  private CheckedSubscriber<?> receiveOne(Session session, TagPattern tags) {
    CheckedSubscriber<Message> subscriber = receiver(session, "one receive", 1);
    if (random.nextBoolean()) {
      source(session).receiveOne(tags).subscribe(subscriber);
    } else {
      subscriber.mayFailWith = TimeoutException.class::isInstance;
      subscriber.mustEnd = true;
      Duration timeout = Duration.ofNanos(1L << random.nextInt(10, 28));
      source(session).receiveOne(tags, timeout).subscribe(subscriber);
    }
    return subscriber;
  }

  private CheckedSubscriber<?> receiveInto(Session session, long tag, int capacity) {
    UserMemory.Block target = actor.memory.take(capacity);
    CheckedSubscriber<Long> subscriber = actor.subscriber(session, "a receive into memory", 1);
    subscriber.mayFailWith = SegmentTooSmallException.class::isInstance;
    subscriber.onValue =
        length -> took(session.gate, tag, target.segment.asSlice(0, length).toArray(JAVA_BYTE));
    target.reuseAfter(subscriber, _ -> {});
    session.gate.receiveInto(tag, target.segment).subscribe(subscriber);
    return subscriber;
  }

  private CheckedSubscriber<Message> receiver(Session session, String what, long demand) {
    CheckedSubscriber<Message> subscriber = actor.subscriber(session, what, demand);
    subscriber.onValue = m -> took(m.source(), m.tag(), m.bytes());
    return subscriber;
  }

  private void took(Gate source, long tag, byte[] bytes) {
    Session session = ledger.delivered(actor, source, tag, bytes);
    if (session != null) {
      actor.perhapsAct(session);
    }
  }

  private MessageSource source(Session session) {
    return session == null ? actor.host.node : session.gate;
  }

  private TagPattern anyPattern() {
    return switch (random.nextInt(6)) {
      case 0 -> TagPattern.ANY;
      case 1 -> new TagPattern(random.nextInt(2), 1);
      default -> new TagPattern(random.nextInt(TAGS), -1);
    };
  }
}
