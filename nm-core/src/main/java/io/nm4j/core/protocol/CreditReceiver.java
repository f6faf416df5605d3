package io.nm4j.core.protocol;

import io.nm4j.core.match.ReceiveStream;
import io.nm4j.core.match.TagSelector;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Checks that a peer keeps within its credit, and returns credit as messages are delivered. To a
 * peer that has had a spare offer bounced it also reports demand. Owned by the engine.
 */
final class CreditReceiver {
  private static final int MAX_WANTS = 256;

  private final GateProtocols gate;
  private final int window;
  private final ArrayDeque<ReceiveStream> owing = new ArrayDeque<>(2);
  private final ArrayDeque<TagSelector> wants = new ArrayDeque<>(0);
  private @Nullable BudgetAccount account;
  private int budget;
  private int returnThreshold;
  private int nearlyFull;
  private int held;
  private int owed;
  private boolean returnDue;
  private boolean wantsAll;
  private boolean delivered;
  private boolean stopped;

  CreditReceiver(GateProtocols gate, CreditLimits limits) {
    this.gate = gate;
    window = limits.window();
  }

  void open(BudgetAccount opened) {
    account = opened;
    opened.attach(gate);
    budgetChanged();
  }

  void budgetChanged() {
    budget = account == null ? 0 : account.budget();
    returnThreshold = Math.min(window, budget) / 4;
    nearlyFull = budget - Frame.EAGER_LIMIT - Frame.CHARGE;
  }

  /** The credit of the messages and offers that no receive has taken. */
  int unread() {
    return held - owed;
  }

  /** Whether a receive has ever taken a message from this gate. */
  boolean hasDelivered() {
    return delivered;
  }

  /** The peer has made a spare offer, so it has no credit. */
  void senderStarved(boolean wanted) {
    delivered |= wanted;
    if (account != null) {
      account.grow();
    }
  }

  void messageQueued() {
    if (account != null && (held > budget / 2 || held > nearlyFull)) {
      account.grow();
    }
  }

  void loweringConfirmed() {
    if (account != null) {
      account.loweringConfirmed();
    }
  }

  /** The gate has ended, and has nothing left to read. */
  void drained() {
    held = owed = 0;
    if (account != null) {
      account.release();
    }
  }

  /** How much more credit the sender may spend on a stream. */
  int available(ReceiveStream stream) {
    return Math.min(window - stream.creditHeld, budget - held);
  }

  void charge(ReceiveStream stream, int credit) {
    stream.creditHeld += credit;
    held += credit;
    if (credit > 0 && (stream.creditHeld > window || held > budget)) {
      throw new MalformedException("more than its credit allows on tag " + stream.tag);
    }
  }

  void refund(ReceiveStream stream, int credit) {
    if (stopped && account != null) {
      held -= credit;
      account.recharge();
    }
    if (stopped || credit == 0) {
      return;
    }
    if (stream.creditOwed == 0) {
      delivered = true;
      owing.add(stream);
      gate.delayControlFrames();
    }
    stream.creditOwed += credit;
    owed += credit;
    if ((owed >= returnThreshold || held > nearlyFull) && !returnDue) {
      returnAll();
      // A stream is limited by its window alone once the budget is twice that.
      if (account != null && budget < 2L * window && owed >= returnThreshold) {
        account.grow();
      }
    }
  }

  /** Returns what is owed with the gate's next write. */
  void returnAll() {
    if (account != null) {
      account.recharge();
    }
    returnDue = true;
    gate.owner.scheduleWrite();
  }

  /** Tells the peer to offer again what was bounced and matches. */
  void want(TagSelector selector) {
    if (wantsAll || wants.size() == MAX_WANTS) {
      wants.clear();
      wantsAll = true;
    } else {
      wants.add(selector);
    }
    gate.owner.scheduleWrite();
  }

  void stop() {
    stopped = true;
    if (account != null) {
      account.stop();
      account.recharge();
    }
    owing.clear();
    wants.clear();
    wantsAll = false;
  }

  /** Returns false if the link filled first. */
  boolean write(PacketWriter writer) {
    return (account == null || account.write(writer)) && writeWants(writer) && writeCredit(writer);
  }

  private boolean writeWants(PacketWriter writer) {
    if (wantsAll) {
      wantsAll = !writer.control(Frame.WANT, 0, 1, 0, 0);
      return !wantsAll;
    }
    TagSelector want;
    while ((want = wants.peek()) != null) {
      if (!writer.control(Frame.WANT, want.space(), 0, want.value(), want.mask())) {
        return false;
      }
      wants.remove();
    }
    return true;
  }

  private boolean writeCredit(PacketWriter writer) {
    ReceiveStream stream;
    while (returnDue && (stream = owing.peek()) != null) {
      if (!writer.control(Frame.CREDIT, stream.space, stream.creditOwed, stream.tag, 0)) {
        return false;
      }
      owing.remove();
      held -= stream.creditOwed;
      owed -= stream.creditOwed;
      stream.creditHeld -= stream.creditOwed;
      stream.creditOwed = 0;
      stream.table.forgetIfUnused(stream);
    }
    returnDue = false;
    return true;
  }
}
