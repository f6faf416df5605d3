package io.nm4j.test.simulation;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nm4j.Gate;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.spi.Failure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What was sent and what became of it. It checks each delivery as it happens. */
final class Ledger {
  static final int SHORTEST = Integer.BYTES;

  /** Stands for the tag of every message on a connection. */
  static final long CONNECTION_TAG = -1;

  static final byte[] NOISE = Traffic.bytes(0, 1 << 17);

  /** What the sender has been told. */
  enum Outcome {
    PENDING,
    COMPLETED,
    /** Completed, and a flush or a close has said that the peer's node holds it. */
    CONFIRMED,
    CANCELLED,
    /** Failed alone, because the receiver could not allocate an array for it. */
    REFUSED,
    FAILED;

    /** Whether the stream may go on without the message. */
    boolean mayBeSkipped() {
      return this == CANCELLED || this == REFUSED;
    }
  }

  /** One node's end of a gate, or of a connection on a gate. */
  static final class Session {
    final Actor owner;
    final Actor peer;
    final Gate gate;
    final List<Entry> sent = new ArrayList<>();
    final Map<Long, Entry> lastDelivered = new HashMap<>();

    /** The peer's gate, once a message has shown which it is. */
    Session farEnd;

    Failure ending;
    boolean sawLoss;

    Session(Actor owner, Actor peer, Gate gate) {
      this.owner = owner;
      this.peer = peer;
      this.gate = gate;
      var _ = NodeAccess.get().endpoint(gate).ended().thenAccept(why -> ending = why);
    }

    /** Raises the completed sends among these to confirmed. */
    void confirm(List<Entry> entries) {
      entries.stream()
          .filter(e -> e.outcome == Outcome.COMPLETED)
          .forEach(e -> e.outcome = Outcome.CONFIRMED);
    }

    @Override
    public String toString() {
      return "the gate from " + owner + " to " + peer + (ending == null ? "" : " (" + ending + ")");
    }
  }

  /** One message. Its bytes are its id, then noise from an offset that it gives. */
  static final class Entry {
    final int id;
    final Session session;
    final long tag;
    final int length;
    Outcome outcome = Outcome.PENDING;
    boolean delivered;

    /** Whether a later message of its stream was delivered first. */
    boolean skipped;

    Entry(int id, Session session, long tag, int length) {
      this.id = id;
      this.session = session;
      this.tag = tag;
      this.length = length;
    }

    byte[] bytes() {
      int start = id % (NOISE.length - length);
      byte[] bytes = Arrays.copyOfRange(NOISE, start, start + length);
      return ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).putInt(id).array();
    }

    @Override
    public String toString() {
      return "message %d (%d bytes, tag %d, %s) on %s".formatted(id, length, tag, outcome, session);
    }
  }

  /** Every life of every node. */
  boolean railsMayFail;

  final List<Actor> actors = new ArrayList<>();

  final List<Entry> entries = new ArrayList<>();

  /** Those of gates only. */
  final Map<Gate, Session> sessions = new LinkedHashMap<>();

  /** Kept, not thrown, because the engine rightly swallows what callbacks throw. */
  final List<String> violations = new ArrayList<>();

  Session session(Actor owner, Actor peer, Gate gate) {
    return sessions.computeIfAbsent(gate, _ -> new Session(owner, peer, gate));
  }

  Entry record(Session session, long tag, int length) {
    Entry entry = new Entry(entries.size(), session, tag, length);
    entries.add(entry);
    session.sent.add(entry);
    return entry;
  }

  void check(boolean holds, String rule, Object subject) {
    if (!holds) {
      violations.add(rule + ": " + subject);
    }
  }

  /** Runs a test's own callback, and keeps what it throws. */
  void guard(Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException | AssertionError e) {
      check(false, "a callback threw " + e, Arrays.asList(e.getStackTrace()));
    }
  }

  /** Checks a message that a node was given on a tag, and returns its gate. */
  Session delivered(Actor receiver, Gate source, long tag, byte[] bytes) {
    return delivered(receiver, sender -> session(receiver, sender, source), tag, bytes);
  }

  /** Takes the function from the message's sender to the receiving end. */
  Session delivered(Actor receiver, Function<Actor, Session> end, long tag, byte[] bytes) {
    int id = bytes.length < SHORTEST ? -1 : ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN).getInt();
    if (id < 0 || id >= entries.size()) {
      check(false, "a message that nobody sent arrived", receiver);
      return null;
    }
    Entry entry = entries.get(id);
    Session from = entry.session;
    check(Arrays.equals(bytes, entry.bytes()) && tag == entry.tag, "not whole", entry);
    check(from.peer.equals(receiver), "delivered to another node", entry);
    check(!entry.delivered, "delivered twice", entry);
    entry.delivered = true;
    Entry last = from.lastDelivered.put(tag, entry);
    check(last == null || last.id < id, "out of order", entry);
    for (Entry earlier : from.sent) {
      if (earlier.tag == tag && earlier.id < id && (last == null || earlier.id > last.id)) {
        // The sender may not have heard of a refusal yet. Its send must then never complete.
        boolean unconfirmed =
            earlier.outcome == Outcome.PENDING || earlier.outcome == Outcome.FAILED;
        boolean mayBeRefused = unconfirmed && receiver.host.everOutOfMemory;
        check(earlier.outcome.mayBeSkipped() || mayBeRefused, "overtaken", earlier);
        earlier.skipped = true;
      }
    }
    Session to = end.apply(from.owner);
    check(from.farEnd == null || from.farEnd.equals(to), "came through a second gate", entry);
    check(to.farEnd == null || to.farEnd.equals(from), "shares a gate with another's", entry);
    from.farEnd = to;
    to.farEnd = from;
    return to;
  }
}
