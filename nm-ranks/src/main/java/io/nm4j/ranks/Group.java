package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.receive.Inbox;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of one world: its members, its pending collectives, and enough of the past to
 * tell a waiting rank why its message will not come. Owned by the engine; the final fields are for
 * any thread.
 *
 * <p>Each member names its own tag space for the world, and the others send into that. So a new
 * world needs no agreement on a number that is free everywhere.
 */
final class Group {
  static final byte[] NO_BYTES = {};
  private static final int REMEMBERED_CALLS = 256;
  private static final int REMEMBERED_FAILURES = 1024;

  /** In a larger world a failure is told only to the ranks already in touch; the rest will ask. */
  private static final int TELL_ALL_LIMIT = 64;

  final Job job;
  final Loop loop;
  final int rank;
  final int size;
  final Halves halves = new Halves();
  private final Turns turns = new Turns();
  private final Map<Inbox, Peer> senders = new HashMap<>();
  private final int[] jobRanks;
  private final int[] spaces;
  private final @Nullable Peer[] peers;
  private final Long2ObjectHashMap<Exchange<?>> pending = new Long2ObjectHashMap<>();
  private final long[] pastNumbers = new long[REMEMBERED_CALLS];
  private final long[] pastSignatures = new long[REMEMBERED_CALLS];
  private final SequencedMap<Long, Failure> failures = new LinkedHashMap<>();
  private long sendReceives;
  private boolean closed;

  /** The arrays give each member's rank in the job, and its tag space. */
  Group(Job job, int rank, int[] jobRanks, int[] spaces) {
    this.job = job;
    this.loop = job.loop;
    this.rank = rank;
    this.size = jobRanks.length;
    this.jobRanks = jobRanks;
    this.spaces = spaces;
    this.peers = new Peer[size];
    Arrays.fill(pastNumbers, -1);
  }

  int jobRankOf(int member) {
    return jobRanks[member];
  }

  int memberOf(int jobRank) {
    return IntStream.range(0, size).filter(i -> jobRanks[i] == jobRank).findFirst().orElseThrow();
  }

  int spaceOf(int member) {
    return spaces[member];
  }

  int space() {
    return spaces[rank];
  }

  Peer peer(int member) {
    Peer peer = peers[member];
    if (peer == null) {
      peer = new Peer(this, member, job.core(jobRanks[member]));
      peers[member] = peer;
      senders.put(peer.gate.inbox(), peer);
      peer.start();
    }
    return peer;
  }

  /** Counts an exchange as pending. Returns why it cannot succeed, if that is known already. */
  @Nullable Failure enter(Exchange<?> exchange) {
    loop.operationOpened();
    // Two sendReceives with different peers may have one number.
    exchange.key = exchange.number >= 0 ? exchange.number : --sendReceives;
    pending.put(exchange.key, exchange);
    Failure earlier = null;
    if (exchange.number >= 0) {
      turns.start(exchange.number);
      earlier = failures.isEmpty() ? null : failures.get(exchange.number);
    } else {
      for (long half : exchange.halves()) {
        Failure why = halves.enter(half, exchange);
        earlier = why != null ? why : earlier;
      }
    }
    if (closed) {
      return Failure.closed("the world is closed");
    }
    job.referee.watch();
    return earlier;
  }

  /** The exchange is over. If it failed, the other ranks hear why. */
  void leave(Exchange<?> exchange, @Nullable Failure failure) {
    loop.operationClosed();
    pending.remove(exchange.key);
    long number = exchange.number;
    if (failure != null) {
      job.referee.sweepSoon();
    }
    if (number < 0) {
      leaveHalves(exchange, failure);
      return;
    }
    pastNumbers[slot(number)] = number;
    pastSignatures[slot(number)] = exchange.signature;
    if (failure != null) {
      remember(number, failure);
      for (int member = 0; member < size; member++) {
        Peer peer = peers[member];
        if (peer != null) {
          peer.forget(number);
        }
        if (member != rank && (peer != null || size <= TELL_ALL_LIMIT)) {
          job.referee.tell(this, member, number, failure);
        }
      }
    }
  }

  /** A partner whose half is done is left to succeed. */
  private void leaveHalves(Exchange<?> exchange, @Nullable Failure failure) {
    for (long half : exchange.halves()) {
      halves.leave(half);
      if (failure != null && !exchange.hasDone(half)) {
        halves.remember(half, failure);
        job.referee.tell(this, Halves.partner(half), Halves.opposite(half, rank), failure);
        if (!Halves.sends(half) && !closed) {
          forget(Halves.partner(half), exchange.number);
        }
      }
    }
  }

  private void forget(int member, long number) {
    Peer peer;
    try {
      peer = peer(member);
    } catch (RuntimeException noGate) {
      return; // Then nothing has come from it.
    }
    peer.forget(number);
  }

  /** Whether the exchange that would have received a payload on this tag is over. */
  boolean isObsolete(Inbox inbox, long tag) {
    if (tag >= 0) {
      return isOver(tag);
    }
    Peer sender = tag == Envelope.TAG ? null : senders.get(inbox);
    return sender != null && halves.isOver(Halves.of(tag, sender.rank, false));
  }

  private boolean isOver(long number) {
    return !pending.containsKey(number) && turns.hasStarted(number);
  }

  List<Exchange<?>> pending() {
    return List.copyOf(pending.values());
  }

  /** Whether an envelope that no one waits for yet should be kept. */
  boolean mayWant(long number, long signature, int sender) {
    return number < 0
        ? !halves.isOver(Halves.of(number, sender, false))
        : compare(number, signature, sender) == null && !isOver(number);
  }

  /**
   * Checks another rank's idea of a collective against this rank's, if it has one. Returns why that
   * collective has failed, or null if it has not.
   */
  @Nullable Failure compare(long number, long theirs, int member) {
    Exchange<?> exchange = pending.get(number);
    if (exchange != null && exchange.signature != theirs) {
      exchange.fail(mismatch(number, exchange.signature, member, theirs));
    }
    Failure failure = failures.get(number);
    int slot = slot(number);
    return failure == null && pastNumbers[slot] == number && pastSignatures[slot] != theirs
        ? mismatch(number, pastSignatures[slot], member, theirs)
        : failure;
  }

  /** Another rank says that a collective has failed. This rank may not have reached it yet. */
  void failedElsewhere(long number, Failure why) {
    if (number < 0) {
      halves.deserted(number, why);
      return;
    }
    Exchange<?> exchange = pending.get(number);
    if (exchange != null) {
      exchange.fail(why);
    } else if (pastNumbers[slot(number)] != number && !failures.containsKey(number)) {
      remember(number, why);
    }
  }

  /** A member has closed this world, which matters only to an exchange that still waits for it. */
  void left(long key, int member) {
    Exchange<?> exchange = pending.get(key);
    if (exchange != null) {
      exchange.desertedBy(
          member, blame(member, exchange.signature, Failure.closed("it has closed the world")));
    }
  }

  void close() {
    closed = true;
    for (Exchange<?> exchange : pending()) {
      exchange.fail(blame(rank, exchange.signature, Failure.closed("it has closed the world")));
    }
    for (Peer peer : peers) {
      if (peer != null) {
        peer.withdraw();
      }
    }
  }

  Failure mismatch(long number, long mine, int member, long theirs) {
    return Failure.caller(
        new CollectiveException(
            "the ranks disagree on collective %d: rank %d called %s, but rank %d called %s"
                .formatted(
                    number + 1,
                    Math.min(rank, member),
                    Signature.describe(rank < member ? mine : theirs),
                    Math.max(rank, member),
                    Signature.describe(rank < member ? theirs : mine))));
  }

  /** Restates the failure of a gate in terms of its rank. */
  Failure blame(int member, long signature, Failure why) {
    why.markReported();
    String call = Signature.describe(signature);
    return switch (why.kind()) {
      case CLOSED ->
          Failure.closed(
              "rank %d left before the end of %s: %s".formatted(member, call, why.message()));
      case LOST ->
          Failure.lost(
              "rank %d was lost during %s: %s".formatted(member, call, why.message()), why.cause());
      default -> why;
    };
  }

  private void remember(long number, Failure failure) {
    failures.putIfAbsent(number, failure);
    if (failures.size() > REMEMBERED_FAILURES) {
      failures.pollFirstEntry();
    }
  }

  private static int slot(long number) {
    return (int) (number & REMEMBERED_CALLS - 1);
  }
}
