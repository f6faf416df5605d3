package io.nm4j.test.simulation;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.nm4j.AtomicOutcomeUnknownException;
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.Window;
import io.nm4j.test.simulation.Ledger.Session;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * An actor's windows, and its operations on those of its peers. Concurrent operations have no
 * order, so no two puts share a byte, and a get reads only bytes that have their final value.
 *
 * <pre>
 * | counter for fetchAndAdd | counter for compareAndSwap | constant bytes | a range for each put |
 * </pre>
 */
final class WindowCalls {
  private static final int ADD_AT = 0;
  private static final int SWAP_AT = 8;
  private static final Range CONSTANT = new Range(16, 40_000);
  private static final int SIZE = 120_000;
  private static final int MOST_WINDOWS = 4;

  /** Part of a window. Its final bytes are those of {@link Ledger#NOISE} at the same place. */
  private record Range(int offset, int length) {
    MemorySegment expected() {
      return in(MemorySegment.ofArray(Ledger.NOISE));
    }

    MemorySegment in(MemorySegment memory) {
      return memory.asSlice(offset, length);
    }
  }

  /** A counter that each successful operation raises by one, so no two see the same old value. */
  private static final class AtomicCounter {
    final Set<Long> oldValues = new HashSet<>();
    long started;
    long latestSeen;
  }

  /** A window, and what is known of its contents. */
  private static final class Exposed {
    final RegisteredBuffer buffer;
    final MemorySegment memory;
    final Window window;
    final boolean writable;
    final AtomicCounter adds = new AtomicCounter();
    final AtomicCounter swaps = new AtomicCounter();
    final List<Range> settled = new ArrayList<>(List.of(CONSTANT));
    int nextPut = CONSTANT.offset + CONSTANT.length;
    boolean closing;
    boolean revoked;

    /** A copy of the memory from when {@code revoke} completed. */
    MemorySegment whenRevoked;

    Exposed(RegisteredBuffer buffer, boolean writable) {
      this.buffer = buffer;
      this.writable = writable;
      memory = buffer.segment();
      CONSTANT.in(memory).copyFrom(CONSTANT.expected());
      window = writable ? buffer.exposeWritable() : buffer.exposeReadOnly();
    }

    boolean isFreed() {
      return !memory.scope().isAlive();
    }
  }

  private final Actor actor;
  private final Ledger ledger;
  private final SplittableRandom random;
  private final List<Exposed> own = new ArrayList<>();

  WindowCalls(Actor actor) {
    this.actor = actor;
    ledger = actor.ledger;
    random = actor.random;
  }

  void call(Session session) {
    List<Exposed> theirs = session.peer.windows.own;
    if (own.isEmpty() || random.nextInt(12) == 0) {
      changeOwnWindows();
    }
    for (int count = random.nextInt(1, 5); count > 0 && !theirs.isEmpty(); count--) {
      Exposed target = random.nextInt(4) == 0 ? actor.pick(theirs) : theirs.getLast();
      RemoteWindow remote = session.gate.window(target.window.handle());
      switch (random.nextInt(12)) {
        case 0, 1, 2 -> put(session, target, remote);
        case 3, 4, 5 -> get(session, target, remote);
        case 6, 7, 8 -> add(session, target, remote);
        case 9, 10 -> swap(session, target, remote);
        default -> getOutside(session, target, remote);
      }
    }
  }

  /** Checks the memory of its own windows. */
  void check() {
    own.forEach(this::check);
  }

  private void check(Exposed exposed) {
    if (exposed.isFreed()) {
      return;
    }
    for (Range range : exposed.settled) {
      checkBytes(range.in(exposed.memory), range, "a window lost what was put");
    }
    checkCounter(exposed.adds, exposed.memory.get(JAVA_LONG, ADD_AT));
    checkCounter(exposed.swaps, exposed.memory.get(JAVA_LONG, SWAP_AT));
    ledger.check(
        exposed.whenRevoked == null || exposed.whenRevoked.mismatch(exposed.memory) < 0,
        "a window was written after it was revoked",
        actor);
  }

  private void checkCounter(AtomicCounter counter, long value) {
    ledger.check(value >= counter.latestSeen, "an atomic operation was lost", actor);
    ledger.check(value <= counter.started, "an atomic operation was made twice", actor);
  }

  private void checkBytes(MemorySegment actual, Range range, String rule) {
    ledger.check(actual.mismatch(range.expected()) < 0, rule, range + " seen by " + actor);
  }

  private void changeOwnWindows() {
    if (!own.isEmpty()) {
      Exposed exposed = actor.pick(own);
      exposed.closing = true;
      if (random.nextInt(3) == 0) {
        check(exposed);
        actor.memory.close(exposed.buffer);
      } else {
        revoke(exposed);
      }
    }
    RegisteredBuffer buffer = own.size() < MOST_WINDOWS ? actor.memory.allocate(SIZE) : null;
    if (buffer != null) {
      own.add(new Exposed(buffer, random.nextInt(6) > 0));
    }
  }

  private void revoke(Exposed exposed) {
    CheckedSubscriber<Void> subscriber = actor.subscriber(null, "a revoke", 1);
    subscriber.mustEnd = true;
    subscriber.onEnd =
        error -> {
          exposed.revoked |= error == null;
          if (error == null && exposed.whenRevoked == null && !exposed.isFreed()) {
            exposed.whenRevoked = MemorySegment.ofArray(exposed.memory.toArray(JAVA_BYTE));
          }
        };
    exposed.window.revoke().subscribe(subscriber);
  }

  private void put(Session session, Exposed target, RemoteWindow remote) {
    Range range = new Range(target.nextPut, Math.min(actor.anyLength(), SIZE - target.nextPut));
    if (range.length == 0) {
      return;
    }
    target.nextPut += range.length;
    UserMemory.Block source = actor.memory.take(range.length);
    source.segment.copyFrom(range.expected());
    CheckedSubscriber<Void> subscriber = subscriber(session, target, "a put", true);
    Consumer<Throwable> checkEnd = subscriber.onEnd;
    source.reuseAfter(
        subscriber,
        error -> {
          if (error == null) {
            target.settled.add(range);
            if (!target.isFreed()) {
              checkBytes(range.in(target.memory), range, "a put completed early");
            }
          }
          checkEnd.accept(error);
        });
    remote.put(range.offset, source.segment).subscribe(subscriber);
    source.perhapsClose();
  }

  private void get(Session session, Exposed target, RemoteWindow remote) {
    Range whole = actor.pick(target.settled);
    int length = Math.min(actor.anyLength(), whole.length);
    Range range = new Range(whole.offset + random.nextInt(whole.length - length + 1), length);
    if (random.nextInt(3) == 0) {
      CheckedSubscriber<byte[]> subscriber = subscriber(session, target, "a get", false);
      subscriber.onValue = got -> checkBytes(MemorySegment.ofArray(got), range, "a wrong get");
      remote.get(range.offset, length).subscribe(subscriber);
      return;
    }
    UserMemory.Block into = actor.memory.take(length);
    CheckedSubscriber<Void> subscriber = subscriber(session, target, "a get into memory", false);
    Consumer<Throwable> checkEnd = subscriber.onEnd;
    into.reuseAfter(
        subscriber,
        error -> {
          if (error == null) {
            checkBytes(into.segment, range, "a wrong get");
          }
          checkEnd.accept(error);
        });
    remote.get(range.offset, into.segment).subscribe(subscriber);
  }

  private void getOutside(Session session, Exposed target, RemoteWindow remote) {
    CheckedSubscriber<Void> subscriber = subscriber(session, target, "a get past the end", false);
    subscriber.mayFailWith = subscriber.mayFailWith.or(IndexOutOfBoundsException.class::isInstance);
    subscriber.onEnd = error -> ledger.check(error != null, "succeeded", subscriber);
    remote.get(SIZE - 7, MemorySegment.ofArray(new byte[8])).subscribe(subscriber);
  }

  private void add(Session session, Exposed target, RemoteWindow remote) {
    CheckedSubscriber<Long> subscriber = subscriber(session, target, "a fetchAndAdd", true);
    long least = begin(target.adds);
    subscriber.onValue = old -> observe(target.adds, old, least, true);
    remote.fetchAndAdd(ADD_AT, 1).subscribe(subscriber);
  }

  private void swap(Session session, Exposed target, RemoteWindow remote) {
    CheckedSubscriber<Long> subscriber = subscriber(session, target, "a compareAndSwap", true);
    long least = begin(target.swaps);
    subscriber.onValue = old -> observe(target.swaps, old, least, old == least);
    remote.compareAndSwap(SWAP_AT, least, least + 1).subscribe(subscriber);
  }

  /** Returns the least value that an operation which starts now may find. */
  private static long begin(AtomicCounter counter) {
    counter.started++;
    return counter.latestSeen;
  }

  private void observe(AtomicCounter counter, long old, long least, boolean raised) {
    ledger.check(old >= least && old < counter.started, "an impossible old value " + old, actor);
    ledger.check(!raised || counter.oldValues.add(old), "two operations raised " + old, actor);
    counter.latestSeen = Math.max(counter.latestSeen, raised ? old + 1 : old);
  }

  /** A subscriber that checks whether the window had to refuse the operation, or was allowed to. */
  private <T> CheckedSubscriber<T> subscriber(
      Session session, Exposed target, String what, boolean writes) {
    boolean readOnly = writes && !target.writable;
    boolean mustFail = readOnly || target.revoked;
    CheckedSubscriber<T> subscriber = actor.subscriber(session, what, 1);
    subscriber.mustEnd = true;
    subscriber.mayFailWith =
        error ->
            (readOnly && error instanceof UnsupportedOperationException)
                || (error instanceof AtomicOutcomeUnknownException
                    && ledger.railsMayFail
                    && what.contains("And"))
                || (error instanceof IllegalStateException
                    && (target.closing || !session.peer.isAlive()));
    String rule = "not refused by a " + (readOnly ? "read-only" : "closed") + " window";
    subscriber.onEnd =
        error -> {
          ledger.check(error != null || !mustFail, rule, subscriber);
          actor.perhapsAct(session);
        };
    return subscriber;
  }
}
