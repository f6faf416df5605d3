package io.nm4j.ranks;

import io.nm4j.core.failure.Failure;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.receive.Arrival;
import io.nm4j.core.receive.Receive;
import io.nm4j.core.setting.Units;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Another rank of a group, and the one receive that sorts its envelopes by collective. Unless a
 * collective waits it takes only a few, so a rank that runs ahead is held back by its credit. Owned
 * by the engine.
 */
final class Peer extends Receive {
  static final long EARLY_LIMIT =
      Math.min(64, Math.max(1, Runtime.getRuntime().maxMemory() >> 22)) << 20;
  private static final int EARLY_OVERHEAD = 128;

  /** Demand that never runs out spares the engine a search for each envelope. */
  private static final int STEADY_DEMAND = 2;

  /** A collective's wait for one envelope. */
  interface Waiter {
    /** The memory is valid only during the call. */
    void open(MemorySegment memory, long offset, long length);

    void lose(Failure why);
  }

  final int rank;
  final GateCore gate;
  private final Group group;
  private final Long2ObjectHashMap<Waiter> waiters = new Long2ObjectHashMap<>();

  /** Envelopes that stood in front of one that was wanted. */
  private final Long2ObjectHashMap<ArrayDeque<byte[]>> early = new Long2ObjectHashMap<>();

  private long earlyBytes;
  private int asked;
  private @Nullable Failure ended;

  Peer(Group group, int rank, GateCore gate) {
    super(gate.inbox().select(group.space(), Envelope.TAG, -1), null);
    this.group = group;
    this.rank = rank;
    this.gate = gate;
  }

  void expect(long number, Waiter waiter) {
    ArrayDeque<byte[]> kept = early.isEmpty() ? null : early.get(number);
    if (kept != null) {
      byte[] envelope = kept.remove();
      earlyBytes -= envelope.length + EARLY_OVERHEAD;
      if (kept.isEmpty()) {
        early.remove(number);
      }
      waiter.open(MemorySegment.ofArray(envelope), 0, envelope.length);
    } else if (ended != null) {
      waiter.lose(ended);
    } else {
      waiters.put(number, waiter);
      ask();
    }
  }

  /** Drops what is left of a collective that has failed. */
  void forget(long number) {
    waiters.remove(number);
    ArrayDeque<byte[]> kept = early.remove(number);
    if (kept != null) {
      kept.forEach(envelope -> earlyBytes -= envelope.length + EARLY_OVERHEAD);
    }
    if (early.isEmpty()) {
      ask(); // More of it may be in the inbox.
    }
  }

  @Override
  protected boolean take(Arrival message) {
    asked--;
    if (!Envelope.isWhole(message.memory(), message.offset(), message.length())) {
      refuse(Failure.lost("rank " + rank + " sent a malformed envelope"));
      return true;
    }
    long number = Envelope.number(message.memory(), message.offset());
    Waiter waiter = waiters.remove(number);
    if (waiter != null) {
      waiter.open(message.memory(), message.offset(), message.length());
    } else if (group.mayWant(
        number, Envelope.signature(message.memory(), message.offset()), rank)) {
      keep(number, message.bytes());
    } else if (!Envelope.holdsPayload(message.memory(), message.offset())) {
      group.job.referee.sweepSoon();
    }
    if (!waiters.isEmpty() || early.isEmpty()) {
      ask();
    }
    return true;
  }

  @Override
  protected void end(Failure why) {
    ended = why;
    List<Waiter> lost = List.copyOf(waiters.values());
    waiters.clear();
    lost.forEach(waiter -> waiter.lose(why));
  }

  @Override
  protected boolean keepsBytes() {
    return false;
  }

  // This receive outlasts the collectives, which count themselves. It must not keep the engine from
  // being lent to a blocking thread in between.
  @Override
  protected boolean isStanding() {
    return true;
  }

  private void ask() {
    if (asked < STEADY_DEMAND) {
      addDemand(STEADY_DEMAND - asked);
      asked = STEADY_DEMAND;
    }
  }

  private void keep(long number, byte[] envelope) {
    early.computeIfAbsent(number, _ -> new ArrayDeque<>(2)).add(envelope);
    earlyBytes += envelope.length + EARLY_OVERHEAD;
    if (earlyBytes > EARLY_LIMIT) {
      refuse(
          Failure.limit(
              ("rank %d has sent more than %s for collectives that this rank has not started,"
                      + " ahead of one that it has; subscribe to them in the same order")
                  .formatted(rank, Units.formatSize(EARLY_LIMIT))));
    }
  }
}
