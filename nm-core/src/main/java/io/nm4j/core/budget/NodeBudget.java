package io.nm4j.core.budget;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.time.Timers;

/**
 * Divides the heap that a node may spend on unread messages among its gates, as credit. Owned by
 * the engine.
 *
 * <p>Credit that a peer has not spent is reserved at the most heap that it could come to take. A
 * gate asks for more as it uses what it has. When there is none, the gate waits in line, and gates
 * that hold more than their share of unspent credit are made to give it back. A quarter of the
 * budget is kept for gates whose messages are being read.
 */
public final class NodeBudget {
  /** The most heap that a byte of credit can take: an offer costs 128, and may open a tag. */
  public static final int HEAP_PER_CREDIT = 4;

  /** The heap of a gate, which its unread messages keep alive after it has ended. */
  public static final int GATE_BYTES = 10 << 10;

  private static final int SMALLEST_GRANT = 4 << 10;

  /** A grant takes at most this fraction of what is free, so that later gates find some too. */
  private static final int GRANT_DIVISOR = 8;

  private static final long REBALANCE_DELAY = 20_000_000;

  /** One gate's part of the budget. */
  public static class Account {
    private final IntrusiveList.Entry<Account> inOpen = new IntrusiveList.Entry<>(this);
    private final IntrusiveList.Entry<Account> inWaiting = new IntrusiveList.Entry<>(this);
    private long unread;
    private long reserved;

    protected Account() {}

    /** Calls {@link #grant} again, if the gate still needs more. */
    protected void retry() {}

    /** Starts to take back the unspent credit beyond this much. */
    protected void reclaim(int keep) {}
  }

  private final long limit;
  private final Timers.Timer rebalance;
  private final Counter usedBytes;
  private final Counter refusals;
  private final IntrusiveList<Account> open = new IntrusiveList<>();
  private final IntrusiveList<Account> waiting = new IntrusiveList<>();
  private long unread;
  private long reserved;

  public NodeBudget(long limit, Timers timers, Counters counters) {
    this.limit = limit;
    rebalance = timers.timer(this::rebalance);
    usedBytes = counters.counter("budget.used");
    refusals = counters.counter("budget.full");
  }

  /** How much of {@code wanted} credit a gate could have now. */
  public int available(int wanted, boolean beingRead) {
    long free = (beingRead ? limit : limit / 4 * 3) - unread - reserved - GATE_BYTES;
    long credit =
        Math.min(free / HEAP_PER_CREDIT, SMALLEST_GRANT + free / HEAP_PER_CREDIT / GRANT_DIVISOR);
    return credit < Math.min(wanted, SMALLEST_GRANT) ? 0 : (int) Math.min(wanted, credit);
  }

  /** As {@link #available}, but a gate that gets nothing is retried when some comes free. */
  public int grant(Account account, int wanted, boolean beingRead) {
    int credit = available(wanted, beingRead);
    if (credit > 0) {
      account.inWaiting.unlink();
    } else if (!account.inWaiting.isLinked()) {
      refusals.increment();
      waiting.append(account.inWaiting);
      rebalanceSoon();
    }
    return credit;
  }

  /** Whether one gate may have so many bytes for packets that it keeps. */
  public boolean canSpare(long bytes) {
    return bytes <= (limit - unread - reserved) / GRANT_DIVISOR;
  }

  /** Whether unread messages alone have used up what a new gate could be given. */
  public boolean isFullOfUnread() {
    return unread >= limit / 4 * 3;
  }

  /** Sets the heap that a gate's unread messages take, and that its unspent credit could. */
  public void update(Account account, long unreadBytes, long reservedBytes) {
    // Reading turns a message into unspent credit, which is reserved at more but can be taken back.
    boolean freed =
        unreadBytes < account.unread
            || unreadBytes + reservedBytes < account.unread + account.reserved;
    unread += unreadBytes - account.unread;
    reserved += reservedBytes - account.reserved;
    account.unread = unreadBytes;
    account.reserved = reservedBytes;
    usedBytes.set(unread + reserved);
    if (freed && isShort()) {
      rebalanceSoon();
    }
  }

  /** Adds a gate whose credit can be taken back. */
  public void open(Account account) {
    open.append(account.inOpen);
  }

  /** The gate takes no more messages. It stays charged until it is updated to 0. */
  public void close(Account account) {
    account.inOpen.unlink();
    account.inWaiting.unlink();
  }

  private boolean isShort() {
    return !waiting.isEmpty() || unread + reserved > limit;
  }

  private void rebalanceSoon() {
    if (!rebalance.isSet()) {
      rebalance.setIn(REBALANCE_DELAY);
    }
  }

  private void rebalance() {
    for (int left = waiting.size(); left > 0 && available(SMALLEST_GRANT, true) > 0; left--) {
      Account next = waiting.rotate();
      if (next != null) {
        next.retry();
      }
    }
    if (isShort() && !open.isEmpty()) {
      long share = Math.max(0, limit / 4 * 3 - unread) / HEAP_PER_CREDIT / (4L * open.size());
      int keep = Math.clamp(share, 0, Integer.MAX_VALUE / 2);
      for (var entry = open.first(); entry != null; entry = entry.next()) {
        entry.member().reclaim(keep);
      }
    }
  }

  /** The gate needs no more for now. */
  public void satisfied(Account account) {
    account.inWaiting.unlink();
  }
}
