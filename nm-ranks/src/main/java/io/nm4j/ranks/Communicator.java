package io.nm4j.ranks;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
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
  private final StartedCalls started = new StartedCalls();
  private final Map<Endpoint, PeerEndpoint> senders = new HashMap<>();
  private final int[] jobRanks;
  private final int[] spaces;
  private final @Nullable PeerEndpoint[] peers;
  private final Long2ObjectHashMap<ScheduleRunner<?>> pending = new Long2ObjectHashMap<>();
  private final long[] pastNumbers = new long[CALL_HISTORY];
  private final long[] pastSignatures = new long[CALL_HISTORY];
  private final SequencedMap<Long, Failure> failures = new LinkedHashMap<>();
  private long lastSendReceiveKey;
  private boolean closed;

  /** The arrays give each member's rank in the job, and its tag space. */
  Communicator(Job job, int rank, int[] jobRanks, int[] spaces) {
    this.job = job;
    this.loop = job.loop;
    this.rank = rank;
    this.size = jobRanks.length;
    this.jobRanks = jobRanks;
    this.spaces = spaces;
    this.peers = new PeerEndpoint[size];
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

  PeerEndpoint peer(int member) {
    PeerEndpoint peer = peers[member];
    if (peer == null) {
      peer = new PeerEndpoint(this, member, job.endpoint(jobRanks[member]));
      peers[member] = peer;
      senders.put(peer.gate, peer);
      peer.receive.start();
    }
    return peer;
  }

  /** Counts a call as pending. Returns why it cannot succeed, if that is known already. */
  @Nullable Failure register(ScheduleRunner<?> runner) {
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
    return earlier;
  }

  /** Records the end of a call, and reports a failure to the other ranks. */
  void deregister(ScheduleRunner<?> runner, @Nullable Failure failure) {
    loop.operationClosed();
    pending.remove(runner.key);
    long sequence = runner.sequence;
    if (failure != null) {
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
    PeerEndpoint sender = tag == Envelope.TAG ? null : senders.get(gate);
    return sender != null
        && sendReceives.hasEnded(SendReceiveTracker.half(tag, sender.rank, false));
  }

  private boolean hasEnded(long sequence) {
    return !pending.containsKey(sequence) && started.hasStarted(sequence);
  }

  List<ScheduleRunner<?>> pending() {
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
    ScheduleRunner<?> runner = pending.get(sequence);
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
    ScheduleRunner<?> runner = pending.get(sequence);
    if (runner != null) {
      runner.fail(why);
    } else if (pastNumbers[historySlot(sequence)] != sequence && !failures.containsKey(sequence)) {
      recordFailure(sequence, why);
    }
  }

  /** A member has closed this world, which matters only to a call that still waits for it. */
  void onMemberClosed(long key, int member) {
    ScheduleRunner<?> runner = pending.get(key);
    if (runner != null) {
      runner.failIfStalled(
          t -> t.awaitedRank() == member,
          attributeToRank(member, runner.signature, Failure.closed("it has closed the world")));
    }
  }

  void close() {
    closed = true;
    for (ScheduleRunner<?> runner : pending()) {
      runner.fail(
          attributeToRank(rank, runner.signature, Failure.closed("it has closed the world")));
    }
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
  Failure attributeToRank(int member, long signature, Failure why) {
    why.markReported();
    String call = CallSignature.describe(signature);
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
