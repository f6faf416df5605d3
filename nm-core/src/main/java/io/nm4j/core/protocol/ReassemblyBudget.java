package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.match.Matcher;
import io.nm4j.core.time.Timers;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the heap that a node spends on large messages which are not yet delivered. Owned by the
 * engine.
 *
 * <p>Messages that are small beside the reserve have a pool of their own, so that they never wait
 * for a huge one. Each pool admits transfers in order, and always admits one. While a transfer
 * waits for room, those that no receive wants any more release theirs.
 */
public final class ReassemblyBudget {
  private static final long RESERVE = Math.min(Runtime.getRuntime().maxMemory() / 8, 256L << 20);
  private static final int LARGEST_SCRATCH = 4 << 20;
  private static final long REVIEW_INTERVAL = 20_000_000;

  final long messageLimit;

  private final Matcher matcher;
  private final Pool small;
  private final Pool large;
  private byte @Nullable [] scratch;

  public ReassemblyBudget(Matcher matcher, Timers timers, long messageLimit) {
    this.matcher = matcher;
    this.messageLimit = messageLimit;
    small = new Pool(RESERVE / 4, timers);
    large = new Pool(RESERVE - RESERVE / 4, timers);
  }

  /** Reserves room. If there is none, the transfer's stream is drained again when there is. */
  boolean admit(RendezvousTransfer transfer) {
    return poolOf(transfer).admit(transfer);
  }

  void release(RendezvousTransfer transfer) {
    poolOf(transfer).release(transfer);
  }

  /** Whether another transfer waits for the room that this one holds. */
  boolean isAwaited(RendezvousTransfer transfer) {
    Pool pool = poolOf(transfer);
    return transfer.inBudget.isIn(pool.admitted) && !pool.queued.isEmpty();
  }

  /** An array of at least this length, reused so that decoding large messages makes no garbage. */
  byte[] scratch(int length) {
    byte[] spare = scratch;
    scratch = null;
    return spare != null && spare.length >= length ? spare : new byte[length];
  }

  void recycle(byte[] array) {
    if (array.length <= LARGEST_SCRATCH) {
      scratch = array;
    }
  }

  private Pool poolOf(RendezvousTransfer transfer) {
    return transfer.length <= RESERVE / 16 ? small : large;
  }

  private final class Pool {
    private final IntrusiveList<RendezvousTransfer> admitted = new IntrusiveList<>();
    private final IntrusiveList<RendezvousTransfer> queued = new IntrusiveList<>();
    private final long capacity;
    private final Timers.Timer review;
    private long used;

    Pool(long capacity, Timers timers) {
      this.capacity = capacity;
      review = timers.timer(this::review);
    }

    boolean admit(RendezvousTransfer transfer) {
      RendezvousTransfer first = queued.peek();
      if ((first == null || first == transfer) && fits(transfer)) {
        used += transfer.length;
        admitted.append(transfer.inBudget);
        return true;
      }
      if (!transfer.inBudget.isLinked()) {
        queued.append(transfer.inBudget);
      }
      if (!review.isSet()) {
        review.setIn(0);
      }
      return false;
    }

    void release(RendezvousTransfer transfer) {
      if (transfer.inBudget.isIn(admitted)) {
        used -= transfer.length;
        if (!queued.isEmpty()) {
          review.setIn(0);
        }
      }
      transfer.inBudget.unlink();
    }

    private boolean fits(RendezvousTransfer transfer) {
      return used == 0 || used + transfer.length <= capacity;
    }

    private void review() {
      admitQueued();
      if (!queued.isEmpty()) {
        admitted.snapshot().stream()
            .filter(held -> !held.isWanted())
            .forEach(RendezvousTransfer::restart);
        admitQueued();
      }
      if (!queued.isEmpty()) {
        review.setIn(REVIEW_INTERVAL);
      }
    }

    private void admitQueued() {
      RendezvousTransfer first;
      while ((first = queued.peek()) != null && (fits(first) || !first.isWanted())) {
        matcher.drain(first.stream);
        if (queued.peek() == first) {
          first.inBudget.unlink();
        }
      }
    }
  }
}
