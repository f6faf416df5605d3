package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.match.Matcher;
import io.nm4j.core.time.Timers;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the heap that a node spends on large messages which are not yet delivered: a fixed
 * reserve, or one message if that is larger. When a transfer has to wait for room, those that
 * nobody wants any more, or whose senders have stalled, release theirs. Owned by the engine.
 */
public final class ReassemblyBudget {
  private static final long RESERVE = Math.min(Runtime.getRuntime().maxMemory() / 8, 256L << 20);
  private static final int LARGEST_SCRATCH = 4 << 20;
  private static final long REVIEW_INTERVAL = 20_000_000;
  private static final int REVIEWS_PER_STALL = 50;

  final long messageLimit;
  private final Matcher matcher;
  private final IntrusiveList<RendezvousTransfer> admitted = new IntrusiveList<>();
  private final IntrusiveList<RendezvousTransfer> queued = new IntrusiveList<>();
  private final Timers.Timer review;
  private long used;
  private int reviews;
  private byte @Nullable [] scratch;

  public ReassemblyBudget(Matcher matcher, Timers timers, long messageLimit) {
    this.matcher = matcher;
    this.messageLimit = messageLimit;
    review = timers.timer(this::review);
  }

  /** Reserves room. If there is none, the transfer's stream is drained again when there is. */
  boolean admit(RendezvousTransfer transfer) {
    RendezvousTransfer first = queued.peek();
    if ((first == null || first == transfer) && fits(transfer)) {
      used += transfer.length;
      transfer.positionSeen = -1;
      transfer.admitted = true;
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
    transfer.inBudget.unlink();
    if (transfer.admitted) {
      transfer.admitted = false;
      used -= transfer.length;
      if (!queued.isEmpty()) {
        review.setIn(0);
      }
    }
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

  private boolean fits(RendezvousTransfer transfer) {
    return used == 0 || used + transfer.length <= RESERVE;
  }

  private void review() {
    admitQueued();
    if (queued.isEmpty()) {
      return;
    }
    boolean judgeStalls = ++reviews % REVIEWS_PER_STALL == 0;
    for (RendezvousTransfer transfer : admitted.snapshot()) {
      if (!transfer.isWanted()) {
        transfer.restart();
      } else if (judgeStalls && transfer.position == transfer.positionSeen) {
        transfer.restart();
        queued.append(transfer.inBudget);
      } else if (judgeStalls) {
        transfer.positionSeen = transfer.position;
      }
    }
    admitQueued();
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
