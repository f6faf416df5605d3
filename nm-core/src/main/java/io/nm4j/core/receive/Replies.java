package io.nm4j.core.receive;

import io.nm4j.core.table.Chain;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.util.ArrayDeque;

/**
 * What an inbox owes its peer: credit, rendezvous replies, word of demand and the count of messages
 * that arrived. They are kept as state and turned into frames when the link has room, so a peer
 * that does not read cannot make them pile up. Owned by the engine.
 */
final class Replies {
  /** How long credit and counts wait for company when the sender is in no need of them. */
  private static final long LINGER = 20_000_000;

  private static final int MAX_WANTS = 256;

  private final Inbox inbox;
  private final Inbox.Owner owner;
  private final int window;
  private final int budget;
  private final int worthSending;
  private final int nearlyFull;
  private final Timers.Timer review;
  private final Chain<Transfer> transfers = new Chain<>();
  private final ArrayDeque<InStream> creditors = new ArrayDeque<>(2);
  private final ArrayDeque<Selector> wants = new ArrayDeque<>(0);
  private int held;
  private int owed;
  private long count;
  private long announced;
  private boolean creditDue;
  private boolean countDue;
  private boolean wantsAll;
  private boolean stopped;

  Replies(Inbox inbox, Inbox.Owner owner, Allowance allowance, Timers timers) {
    this.inbox = inbox;
    this.owner = owner;
    window = allowance.window();
    budget = allowance.budget();
    worthSending = Math.min(window, budget) / 4;
    nearlyFull = budget - Frame.EAGER_LIMIT - Frame.CHARGE;
    review = timers.timer(this::review);
  }

  void countMessages(int arrived) {
    if (count == announced) {
      reviewSoon();
    }
    count += arrived;
  }

  /** How much more credit the sender may spend on a stream. */
  int headroom(InStream stream) {
    return Math.min(window - stream.held, budget - held);
  }

  void charge(InStream stream, int credit) {
    stream.held += credit;
    held += credit;
    if (stream.held > window || held > budget) {
      throw new MalformedException("more than its credit allows on tag " + stream.tag);
    }
  }

  void refund(InStream stream, int credit) {
    if (stopped || credit == 0) {
      return;
    }
    if (stream.owed == 0) {
      creditors.add(stream);
      reviewSoon();
    }
    stream.owed += credit;
    owed += credit;
    if ((owed >= worthSending || held > nearlyFull) && !creditDue) {
      creditDue = true;
      owner.wantsToWrite();
    }
  }

  void add(Transfer transfer, int type) {
    if (stopped) {
      return;
    }
    // An honest sender has no more offers open than its credit and the spare ones allow.
    if (transfers.size() > budget / Frame.CHARGE + 2 * Frame.SPARE_OFFERS) {
      transfers.poll();
    }
    transfer.reply = type;
    transfers.append(transfer.inReplies);
    owner.wantsToWrite();
  }

  void want(Selector selector) {
    if (wantsAll || wants.size() == MAX_WANTS) {
      wants.clear();
      wantsAll = true;
    } else {
      wants.add(selector);
    }
    owner.wantsToWrite();
  }

  void acknowledge() {
    countDue |= count != announced;
    owner.wantsToWrite();
  }

  long announceCount() {
    countDue = false;
    announced = count;
    return count;
  }

  void reviewSoon() {
    if (!review.isSet() && !stopped) {
      review.setIn(LINGER);
    }
  }

  /** From now on only the outcomes of finished transfers, and counts, are worth sending. */
  void stop() {
    stopped = true;
    review.cancel();
    creditors.clear();
    wants.clear();
    wantsAll = false;
  }

  boolean write(PacketWriter writer) {
    // A want must follow the bounce that it answers.
    return writeTransfers(writer)
        && writeWants(writer)
        && writeCredit(writer)
        && writeCount(writer);
  }

  private boolean writeTransfers(PacketWriter writer) {
    Transfer transfer;
    while ((transfer = transfers.peek()) != null) {
      long detail =
          switch (transfer.reply) {
            case Frame.REJECT -> inbox.messageLimit();
            case Frame.FETCHED -> transfer.attempt;
            default -> transfer.position;
          };
      if (!writer.control(transfer.reply, 0, transfer.id, detail, 0)) {
        return false;
      }
      transfer.inReplies.leave();
    }
    return true;
  }

  private boolean writeWants(PacketWriter writer) {
    if (wantsAll) {
      wantsAll = !writer.control(Frame.WANT, 0, 1, 0, 0);
      return !wantsAll;
    }
    Selector want;
    while ((want = wants.peek()) != null) {
      if (!writer.control(Frame.WANT, want.space(), 0, want.value(), want.mask())) {
        return false;
      }
      wants.remove();
    }
    return true;
  }

  private boolean writeCredit(PacketWriter writer) {
    InStream stream;
    while (creditDue && (stream = creditors.peek()) != null) {
      if (!writer.control(Frame.CREDIT, stream.space, stream.owed, stream.tag, 0)) {
        return false;
      }
      creditors.remove();
      held -= stream.owed;
      owed -= stream.owed;
      stream.held -= stream.owed;
      stream.owed = 0;
      inbox.forgetIfUnused(stream);
    }
    creditDue = false;
    return true;
  }

  private boolean writeCount(PacketWriter writer) {
    if (countDue && writer.control(Frame.ACK, 0, 0, count, 0)) {
      announceCount();
    }
    return !countDue;
  }

  private void review() {
    creditDue = true;
    acknowledge();
    if (inbox.transfers().bounceUnwanted()) {
      reviewSoon();
    }
  }
}
