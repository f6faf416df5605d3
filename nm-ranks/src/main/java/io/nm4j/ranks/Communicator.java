package io.nm4j.ranks;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.ranks.AgreementMessage.Revocation;
import io.nm4j.ranks.launcher.RankNames;
import io.nm4j.ranks.schedule.HostLayout;
import io.nm4j.ranks.schedule.SendReceive;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of one world: its members, its pending collectives, and enough history to tell
 * a waiting rank why its message will not come. Owned by the engine; the final fields are for any
 * thread.
 *
 * <p>Each member names its own tag space for the world, and the others send into that. So a new
 * world needs no agreement on a number that is free everywhere.
 */
final class Communicator {
  static final byte[] NO_BYTES = {};
  private static final int CALL_HISTORY = 256;
  private static final int FAILURE_HISTORY = 1024;

  /** In a larger world only peers in use are sent a failure; the other ranks learn it by query. */
  private static final int REPORT_TO_ALL_LIMIT = 64;

  final Job job;
  final EngineExecutor loop;
  final int rank;
  final int size;
  final SendReceiveTracker sendReceives = new SendReceiveTracker();
  final HostLayout hosts;
  final Membership members = new Membership(this);
  final Mailbox mailbox = new Mailbox(this);
  final Agreements agreements = new Agreements(this);

  // How many of each have been called, subscribed to or not. For any thread.
  final AtomicLong collectivesCalled = new AtomicLong();
  final AtomicLong agreementsCalled = new AtomicLong();

  private final StartedCalls started = new StartedCalls();
  private final Map<Endpoint, PeerEndpoint> senders = new HashMap<>();
  private final int[] jobRanks;
  private final int[] spaces;
  private final @Nullable PeerEndpoint[] peers;
  private final Long2ObjectHashMap<ScheduleRunner> pending = new Long2ObjectHashMap<>();
  private final long[] pastNumbers = new long[CALL_HISTORY];
  private final long[] pastSignatures = new long[CALL_HISTORY];
  private final SequencedMap<Long, Failure> failures = new LinkedHashMap<>();
  private long lastSendReceiveKey;
  private boolean closed;
  private boolean sawLoss;
  private Revocation revocation = Revocation.NONE;

  /** The arrays give each member's rank in the job, and its tag space. */
  Communicator(Job job, int rank, int[] jobRanks, int[] spaces) {
    this.job = job;
    this.loop = job.loop;
    this.rank = rank;
    this.size = jobRanks.length;
    this.jobRanks = jobRanks;
    this.spaces = spaces;
    this.peers = new PeerEndpoint[size];
    hosts = new HostLayout(rank, Arrays.stream(jobRanks).map(job::hostOf).toArray());
    Arrays.fill(pastNumbers, -1);
  }

  int jobRankOf(int member) {
    return jobRanks[member];
  }

  /** Or -1 if it is none. */
  int memberOf(int jobRank) {
    return IntStream.range(0, size).filter(i -> jobRanks[i] == jobRank).findFirst().orElse(-1);
  }

  Endpoint endpoint(int member) {
    return job.endpoint(jobRanks[member]);
  }

  /** Any thread. */
  int checkRank(String role, int member) {
    if (member < 0 || member >= size) {
      throw new IllegalArgumentException(
          "the %s is %d, but this world has ranks 0 to %d".formatted(role, member, size - 1));
    }
    return member;
  }

  /**
   * Signals a subscriber from outside the caller's loops. It counts as an open operation until
   * then.
   */
  void signalLater(Runnable signal) {
    loop.operationOpened();
    loop.defer(
        () -> {
          loop.operationClosed();
          signal.run();
        });
  }

  boolean isClosed() {
    return closed;
  }

  /** Whether this rank has found a member lost, or been told of one. */
  boolean hasSeenLoss() {
    return sawLoss || revocation != Revocation.NONE || !members.lost().isEmpty();
  }

  Revocation revocation() {
    return revocation;
  }

  /**
   * Fails calls, pending and later, since a rank is lost and another has turned to agree or shrink.
   */
  void revoke(Revocation level) {
    if (level.compareTo(revocation) > 0) {
      revocation = level;
      pending().stream().filter(this::isRevoked).forEach(runner -> runner.fail(revoked()));
      mailbox.review();
    }
  }

  /** Why no point-to-point call can wait any more, or null. */
  @Nullable Failure messageRefusal() {
    return closed
        ? Failure.closed("the world is closed")
        : revocation == Revocation.EVERYTHING ? revoked() : null;
  }

  /** Whether a collective has been called here, and nothing has subscribed to it. */
  boolean isUnsubscribed(long sequence) {
    return sequence < collectivesCalled.get() && !started.hasStarted(sequence);
  }

  int spaceOf(int member) {
    return spaces[member];
  }

  int space() {
    return spaces[rank];
  }

  PeerEndpoint peer(int member) {
    PeerEndpoint peer = peers[member];
    if (peer == null) {
      peer = new PeerEndpoint(this, member, endpoint(member));
      peers[member] = peer;
      senders.put(peer.gate, peer);
      peer.receive.start();
    }
    return peer;
  }

  /** Counts a call as pending. Returns why it cannot succeed, if that is known already. */
  @Nullable Failure register(ScheduleRunner runner) {
    loop.operationOpened();
    // Two sendReceives with different peers may have one number.
    runner.key = runner.sequence >= 0 ? runner.sequence : --lastSendReceiveKey;
    pending.put(runner.key, runner);
    Failure earlier;
    if (runner.sequence >= 0) {
      started.start(runner.sequence);
      earlier = failures.isEmpty() ? null : failures.get(runner.sequence);
    } else {
      earlier = sendReceives.register(runner);
    }
    if (closed) {
      return Failure.closed("the world is closed");
    }
    job.watchdog.armTimer();
    return earlier == null && isRevoked(runner) ? revoked() : earlier;
  }

  /** Records the end of a call, and reports a failure to the other ranks. */
  void deregister(ScheduleRunner runner, @Nullable Failure failure) {
    loop.operationClosed();
    pending.remove(runner.key);
    long sequence = runner.sequence;
    if (failure != null) {
      sawLoss |= failure.kind() == Failure.Kind.LOST;
      job.watchdog.scheduleDropObsolete();
    }
    if (sequence < 0) {
      sendReceives.deregister(runner, failure);
      return;
    }
    pastNumbers[historySlot(sequence)] = sequence;
    pastSignatures[historySlot(sequence)] = runner.signature;
    if (failure != null) {
      recordFailure(sequence, failure);
      for (int member = 0; member < size; member++) {
        PeerEndpoint peer = peers[member];
        if (peer != null) {
          peer.discard(sequence);
        }
        if (member != rank && (peer != null || size <= REPORT_TO_ALL_LIMIT)) {
          job.watchdog.reportFailure(this, member, sequence, failure);
        }
      }
    }
  }

  /** Drops the envelopes that a member sent for a call that has failed. */
  void discardFrom(int member, long sequence) {
    if (closed) {
      return;
    }
    PeerEndpoint peer;
    try {
      peer = peer(member);
    } catch (RuntimeException noGate) {
      return; // Without a gate, nothing has arrived from it.
    }
    peer.discard(sequence);
  }

  /** Whether the call that would have received a payload on this tag has ended. */
  boolean isObsolete(Endpoint gate, long tag) {
    if (tag >= 0) {
      return hasEnded(tag);
    }
    if (MessageHeader.isPayloadTag(tag)) {
      return mailbox.isObsolete(gate, tag);
    }
    PeerEndpoint sender = tag <= MessageHeader.TAG ? null : senders.get(gate);
    return sender != null
        && sendReceives.hasEnded(SendReceiveTracker.half(tag, sender.rank, false));
  }

  private boolean hasEnded(long sequence) {
    return !pending.containsKey(sequence) && started.hasStarted(sequence);
  }

  List<ScheduleRunner> pending() {
    return List.copyOf(pending.values());
  }

  /** Whether an envelope that no one waits for yet should be kept. */
  boolean shouldKeepUnexpected(long sequence, long signature, int sender) {
    return sequence < 0
        ? !sendReceives.hasEnded(SendReceiveTracker.half(sequence, sender, false))
        : checkSignature(sequence, signature, sender) == null && !hasEnded(sequence);
  }

  /**
   * Compares another rank's signature for a collective with this rank's, if that is known. Returns
   * why that collective has failed, or null if it has not.
   */
  @Nullable Failure checkSignature(long sequence, long peerSignature, int member) {
    ScheduleRunner runner = pending.get(sequence);
    if (runner != null && runner.signature != peerSignature) {
      runner.fail(mismatch(sequence, runner.signature, member, peerSignature));
    }
    Failure failure = failures.get(sequence);
    int historySlot = historySlot(sequence);
    return failure == null
            && pastNumbers[historySlot] == sequence
            && pastSignatures[historySlot] != peerSignature
        ? mismatch(sequence, pastSignatures[historySlot], member, peerSignature)
        : failure;
  }

  /** Another rank reports that a collective has failed. This rank may not have reached it yet. */
  void onRemoteFailure(long sequence, Failure why) {
    if (sequence < 0) {
      sendReceives.onPartnerFailed(sequence, why);
      return;
    }
    ScheduleRunner runner = pending.get(sequence);
    if (runner != null) {
      runner.fail(why);
    } else if (pastNumbers[historySlot(sequence)] != sequence && !failures.containsKey(sequence)) {
      recordFailure(sequence, why);
    }
  }

  /** A member has closed this world, which matters only to a call that still waits for it. */
  void onMemberClosed(long key, int member) {
    members.ended(member, Failure.closed("it has closed the world"));
    ScheduleRunner runner = pending.get(key);
    if (runner != null) {
      runner.failIfStalled(
          t -> t.awaitedRank() == member,
          attributeToRank(
              member,
              CallSignature.describe(runner.signature),
              Failure.closed("it has closed the world")));
    }
  }

  void close() {
    closed = true;
    for (ScheduleRunner runner : pending()) {
      runner.fail(
          attributeToRank(
              rank,
              CallSignature.describe(runner.signature),
              Failure.closed("it has closed the world")));
    }
    mailbox.close(Failure.closed("the world is closed"));
    agreements.close(Failure.closed("the world is closed"));
    members.close();
    for (PeerEndpoint peer : peers) {
      if (peer != null) {
        peer.receive.withdraw();
      }
    }
  }

  Failure mismatch(long sequence, long ownSignature, int member, long peerSignature) {
    return Failure.caller(
        new CollectiveException(
            "the ranks disagree on collective %d: rank %d called %s, but rank %d called %s"
                .formatted(
                    sequence + 1,
                    Math.min(rank, member),
                    CallSignature.describe(rank < member ? ownSignature : peerSignature),
                    Math.max(rank, member),
                    CallSignature.describe(rank < member ? peerSignature : ownSignature))));
  }

  /** Restates the failure of a gate in terms of its rank. */
  Failure attributeToRank(int member, String call, Failure why) {
    why.markReported();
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

  private boolean isRevoked(ScheduleRunner runner) {
    return revocation == Revocation.EVERYTHING
        || (revocation == Revocation.COLLECTIVES && !(runner.schedule instanceof SendReceive));
  }

  private Failure revoked() {
    BitSet lost = members.lost();
    return Failure.lost(
        (lost.isEmpty() ? "a rank" : RankNames.of(lost))
            + " was lost, and a rank has turned to agree or shrink; call shrink for a world of the survivors");
  }

  private void recordFailure(long sequence, Failure failure) {
    failures.putIfAbsent(sequence, failure);
    if (failures.size() > FAILURE_HISTORY) {
      failures.pollFirstEntry();
    }
  }

  private static int historySlot(long sequence) {
    return (int) (sequence & CALL_HISTORY - 1);
  }
}
