package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.strategy.StreamScheduler;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.NodeId;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a gate may still send: the peer grants a window for each tag, within a budget for them all.
 * Owned by the engine.
 *
 * <p>A stream that finds the budget spent may hold the very message that the receiver waits for. So
 * it makes a spare offer, which needs no credit. If no receive wants that message the receiver
 * bounces it, and the stream waits until credit returns or the receiver reports demand. Neither
 * side keeps state for the other's subscribers.
 */
final class CreditSender {
  private final StreamScheduler scheduler;
  private final CreditStallClock stallClock;
  private final Counter stalls;
  private final IntrusiveList<StreamScheduler.Stream> awaitingSpareSlot = new IntrusiveList<>();
  private final IntrusiveList<StreamScheduler.Stream> awaitingBudget = new IntrusiveList<>();
  private final IntrusiveList<SendStream> bounced = new IntrusiveList<>();
  private int window;
  private int budget;
  private int spent;
  private int spareOffers;
  private boolean clearDue;
  private boolean confirmDue;

  CreditSender(StreamScheduler scheduler, Timers timers, NodeId peer, Counters counters) {
    this.scheduler = scheduler;
    stalls = counters.counter("credit.stalls");
    stallClock = new CreditStallClock(timers, peer);
    counters.derive("credit.stalled.nanos", stallClock::nanos);
  }

  void grant(CreditLimits limits) {
    window = limits.window();
    budget = limits.budget();
  }

  void stop() {
    window = budget = 0;
    clearDue = false;
  }

  boolean isGranted() {
    return window != 0;
  }

  /** The credit that a stream may spend now. */
  int available(SendStream stream) {
    return Math.min(window - stream.creditSpent, budget - spent);
  }

  void spend(SendStream stream, int cost) {
    stream.creditSpent += cost;
    spent += cost;
  }

  /** Takes a CREDIT frame. */
  void refund(@Nullable SendStream stream, long tag, int amount) {
    if (stream == null || amount <= 0 || amount > stream.creditSpent) {
      throw new MalformedException("credit that was never spent, on tag " + tag);
    }
    spend(stream, -amount);
    stream.creditReturned();
    wakeFor(amount);
  }

  /** Takes a BUDGET frame. A lower budget is confirmed, since messages may have crossed it. */
  void setBudget(int bytes, boolean confirm) {
    if (bytes < 0 || bytes > 1 << 30) {
      throw new MalformedException("a budget that is out of range");
    }
    if (isGranted()) {
      wakeFor(bytes - budget);
      budget = bytes;
      confirmDue |= confirm;
    }
  }

  /** Returns false if the link is full. */
  boolean writeConfirmation(PacketWriter writer) {
    confirmDue = confirmDue && !writer.control(Frame.BUDGET_ACK, 0, 0, 0, 0);
    return !confirmDue;
  }

  /** Wakes as many waiting streams as this much budget could move. */
  private void wakeFor(int amount) {
    StreamScheduler.Stream next;
    for (int left = amount; left > 0; left -= Frame.CHARGE) {
      if ((next = awaitingSpareSlot.peek()) == null && (next = awaitingBudget.peek()) == null) {
        return;
      }
      scheduler.wake(next);
    }
  }

  /**
   * A stream lacks the credit for its next message. Returns whether it may make a spare offer now.
   * If not, it is woken when it can move.
   */
  boolean stall(SendStream stream, int cost) {
    stalls.increment();
    stallClock.begin(stream);
    if (cost > window - stream.creditSpent) {
      return false;
    }
    // A stream with messages in flight is either unwanted or about to get its own credit back.
    if (stream.bounced.isLinked() || stream.creditSpent > 0) {
      awaitingBudget.append(stream.entry);
    } else if (spareOffers == Frame.SPARE_OFFERS) {
      awaitingSpareSlot.append(stream.entry);
    } else {
      return true;
    }
    return false;
  }

  void endStall(SendStream stream) {
    stallClock.end(stream);
  }

  void spareOfferOpened() {
    spareOffers++;
  }

  void spareOfferClosed() {
    spareOffers--;
  }

  void bounced(SendStream stream) {
    bounced.append(stream.bounced);
    clearDue = true;
  }

  /** The receiver has demand for the streams that match, so they may offer again. */
  void wanted(Predicate<SendStream> matches) {
    bounced.snapshot().stream().filter(matches).forEach(this::wanted);
  }

  void wanted(SendStream stream) {
    if (stream.bounced.isLinked()) {
      stream.bounced.unlink();
      scheduler.wake(stream);
    }
  }

  /** Hands out the free spare slots. Sends CLEAR once no stream waits for word of demand. */
  void finishRound(PacketWriter writer) {
    StreamScheduler.Stream stream;
    int free = Frame.SPARE_OFFERS - spareOffers;
    while (free-- > 0 && (stream = awaitingSpareSlot.peek()) != null) {
      scheduler.wake(stream);
    }
    if (clearDue && spareOffers == 0 && bounced.isEmpty()) {
      clearDue = !writer.control(Frame.CLEAR, 0, 0, 0, 0);
    }
  }
}
