package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.ranks.schedule.SendReceive;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Tracks one world's sendReceive calls. A call has a send half and a receive half, each of which
 * matches one half on one other rank. The tracker knows exactly which halves have ended, and the
 * reasons for the most recent failures. Owned by the engine.
 *
 * <p>A half's id is negative, which distinguishes it from a collective's sequence number. Its low
 * 23 bits, the partner and the direction, are its channel:
 *
 * <pre>
 *  63                     23 22       1    0
 * +-------------------------+----------+-------+
 * | sequence number         | partner  | send  |
 * +-------------------------+----------+-------+
 * </pre>
 */
final class SendReceiveTracker {
  private static final int CHANNEL_BITS = 23;
  private static final long CHANNEL_MASK = (1 << CHANNEL_BITS) - 1;
  private static final int FAILURE_HISTORY = 1024;

  private final Long2ObjectHashMap<ScheduleRunner> pending = new Long2ObjectHashMap<>();
  private final Long2ObjectHashMap<StartedCalls> startedByChannel = new Long2ObjectHashMap<>();
  private final SequencedMap<Long, Failure> failures = new LinkedHashMap<>();

  static long half(long sequence, int partner, boolean isSend) {
    return sequence << CHANNEL_BITS | (long) partner << 1 | (isSend ? 1 : 0);
  }

  static int partner(long half) {
    return (int) (half & CHANNEL_MASK) >> 1;
  }

  static boolean isSend(long half) {
    return (half & 1) != 0;
  }

  /** The id, on the partner, of the half that matches this half of the given rank. */
  static long partnerHalf(long half, int rank) {
    return half(half >> CHANNEL_BITS, rank, !isSend(half));
  }

  /** The ids of a call's halves. A collective has none. */
  static long[] halves(ScheduleRunner runner) {
    if (!(runner.schedule instanceof SendReceive call)) {
      return new long[0];
    }
    long out = half(runner.sendSequence, call.destination, true);
    long in = half(runner.sequence, call.source, false);
    if (call.destination < 0) {
      return call.source < 0 ? new long[0] : new long[] {in};
    }
    return call.source < 0 ? new long[] {out} : new long[] {out, in};
  }

  /** Whether all the transfers of a half have been posted and have completed. */
  static boolean isComplete(ScheduleRunner runner, long half) {
    var transfers = runner.transfers().filter(t -> t.isSend() == isSend(half)).toList();
    return !runner.sendFailed
        && !transfers.isEmpty()
        && transfers.stream().allMatch(t -> t.awaitedRank() < 0);
  }

  /** Returns why the call cannot succeed, if a partner has already reported a failure. */
  @Nullable Failure register(ScheduleRunner runner) {
    Failure earlier = null;
    for (long half : halves(runner)) {
      startedByChannel
          .computeIfAbsent(half & CHANNEL_MASK, _ -> new StartedCalls())
          .start(indexInChannel(half));
      pending.put(half, runner);
      earlier = failures.isEmpty() ? null : failures.getOrDefault(half, earlier);
    }
    return earlier;
  }

  /** A failure is reported only to the partners of incomplete halves; the others may succeed. */
  void deregister(ScheduleRunner runner, @Nullable Failure failure) {
    Communicator comm = runner.comm;
    for (long half : halves(runner)) {
      pending.remove(half);
      if (failure != null && !isComplete(runner, half)) {
        recordFailure(half, failure);
        comm.job.watchdog.reportFailure(comm, partner(half), partnerHalf(half, comm.rank), failure);
        if (!isSend(half)) {
          comm.discardFrom(partner(half), runner.sequence);
        }
      }
    }
  }

  boolean hasEnded(long half) {
    StartedCalls started = startedByChannel.get(half & CHANNEL_MASK);
    return started != null
        && started.hasStarted(indexInChannel(half))
        && !pending.containsKey(half);
  }

  /** The partner will do no more for this half, which this rank may not have started yet. */
  void onPartnerFailed(long half, Failure why) {
    ScheduleRunner runner = pending.get(half);
    if (runner != null) {
      runner.failIfStalled(t -> t.isSend() == isSend(half), why);
    } else if (!hasEnded(half)) {
      recordFailure(half, why);
    }
  }

  private void recordFailure(long half, Failure why) {
    failures.putIfAbsent(half, why);
    if (failures.size() > FAILURE_HISTORY) {
      failures.pollFirstEntry();
    }
  }

  /** The failure to report to a partner that still waits for a half that has ended. */
  Failure failureOf(long half, int rank) {
    Failure why = failures.get(half);
    return why != null
        ? why
        : Failure.caller(
            new CollectiveException(
                "rank %d cancelled sendReceive(), or failed in it".formatted(rank)));
  }

  private static long indexInChannel(long half) {
    return ~(half >> CHANNEL_BITS);
  }
}
