package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.strategy.StreamScheduler;
import io.nm4j.core.wire.Frame;
import java.util.List;
import java.util.function.Consumer;

/**
 * The sends that wait on one tag of one gate, and the credit that the tag has spent. It exists only
 * while it has either. It chooses the protocol for each message. Owned by the engine.
 *
 * <p>Only another offer may follow an open offer. So an eager message, and the end of a send, wait
 * until the offers before them are settled.
 */
final class SendStream extends StreamScheduler.Stream {
  // What a step of a turn returns in place of the bytes that it wrote.
  static final long WAITING = -1;
  static final long LINK_FULL = -2;

  final int space;
  final long tag;

  /** The sends that have messages yet to start, in order. */
  final IntrusiveList<PostedSend> sends = new IntrusiveList<>();

  /** Sends whose message is on offer, and idle publishers that do not hold the tag. */
  final IntrusiveList<PostedSend> parked = new IntrusiveList<>();

  final IntrusiveList<RendezvousOffer> offers = new IntrusiveList<>();

  /** Linked from when the receiver bounces a spare offer until it reports demand. */
  final IntrusiveList.Entry<SendStream> bounced = new IntrusiveList.Entry<>(this);

  int creditSpent;
  int urgentSends;
  boolean stalled;

  private final GateProtocols gate;

  SendStream(GateProtocols gate, int space, long tag) {
    this.gate = gate;
    this.space = space;
    this.tag = tag;
  }

  /** Whether a new message could leave at once and pass none. */
  boolean isIdle() {
    return offers.isEmpty() && sends.isEmpty();
  }

  boolean isUnused() {
    return creditSpent == 0 && isIdle() && parked.isEmpty();
  }

  boolean isBehindIdlePublisher() {
    return sends.size() > 1 && sends.peek() instanceof PublisherSend<?> head && head.isIdle();
  }

  void wake() {
    gate.scheduler.wake(this);
  }

  /** A publisher has an element, or has ended. */
  void resume(PostedSend send) {
    if (send.entry().isIn(parked)) {
      sends.append(send.entry());
    }
    wake();
  }

  void creditReturned() {
    if (isIdle()) {
      gate.sends.forgetIfUnused(this);
    } else {
      wake();
    }
  }

  /** The next message of the first send has gone. */
  void messageSent(PostedSend send) {
    bounced.unlink();
    if (send.advance()) {
      remove(send);
    } else {
      rotateIfShared(send);
    }
  }

  /** The next message of the first send now belongs to an offer. */
  void messageOffered(PostedSend send) {
    bounced.unlink();
    if (send.advance()) {
      parked.append(send.entry());
    } else {
      rotateIfShared(send);
    }
  }

  void offerTaken(RendezvousOffer offer) {
    if (offer.send.over) {
      return;
    }
    if (offer.spare) {
      messageSent(offer.send);
    } else if (offer.send instanceof SingleSend) {
      remove(offer.send);
    }
  }

  void fail(PostedSend send, Failure why) {
    if (!send.over) {
      send.failure = send.failure == null ? why : send.failure;
      remove(send);
    }
  }

  /** Ends a send. Its open offers are withdrawn in the next turn. */
  void remove(PostedSend send) {
    if (send.urgent) {
      urgentSends--;
    }
    gate.sends.retire(send);
  }

  /** Fails its sends, except those whose messages have all gone. */
  void removeAll(Failure why) {
    boolean earlierFailed = !offers.isEmpty();
    List<PostedSend> all = parked.snapshot();
    all.addAll(sends.snapshot());
    for (PostedSend send : all) {
      if (!earlierFailed && send.failure == null && send.isExhausted()) {
        remove(send);
      } else {
        earlierFailed |= send.entry().isIn(sends);
        fail(send, why);
      }
    }
  }

  void reportWaits(Consumer<PendingWait> report) {
    RendezvousOffer offer = offers.peek();
    if (offer != null && !offer.pulled) {
      report.accept(asWait(PendingWait.Kind.RENDEZVOUS, offer.payload.length()));
    } else if (!sends.isEmpty() && stalled) {
      report.accept(asWait(PendingWait.Kind.CREDIT, creditSpent));
    } else if (!isIdle() && entry.isLinked()) {
      report.accept(asWait(PendingWait.Kind.LINK, 0));
    } else if (isBehindIdlePublisher()) {
      report.accept(
          new PendingWait(PendingWait.Kind.PUBLISHER, space, tag, -1, sends.size() - 1, 0));
    }
  }

  @Override
  protected boolean isUrgent() {
    return urgentSends > 0;
  }

  @Override
  protected boolean takeTurn() {
    gate.creditSender.endStall(this);
    long quota = gate.writer.turnBytes();
    while (quota > 0) {
      long written = offers.isEmpty() ? WAITING : gate.rendezvousSender.writeNext(this);
      if (written == WAITING) {
        written = startNext();
      }
      if (written < 0) {
        gate.sends.forgetIfUnused(this);
        return written == WAITING;
      }
      quota -= written + Frame.CHARGE;
    }
    wake();
    return true;
  }

  private long startNext() {
    PostedSend send = sends.peek();
    if (send == null) {
      return WAITING;
    }
    // The messages that a failed publisher has on offer came before the failure, and still go.
    if (send.isCancelled() || (send.failure != null && send.openOffers == 0)) {
      remove(send);
      return 0;
    }
    if (send.failure != null || !(offers.isEmpty() || gate.rendezvousSender.mayOfferAgain(this))) {
      return WAITING;
    }
    if (send instanceof PublisherSend && gate.node.loop().isBorrowed()) {
      gate.node.loop().submit(send);
      return WAITING;
    }
    try {
      return start(send, send.nextLength());
    } catch (Throwable e) {
      send.failure = Failure.caller(e);
      return 0;
    } finally {
      gate.node.staging().setEncoding(false);
    }
  }

  private long start(PostedSend send, long length) {
    if (length == PostedSend.NOT_YET) {
      return send.holdsTag() ? WAITING : yieldTag(send);
    }
    boolean eager =
        length <= Frame.EAGER_LIMIT
            && !(send instanceof SingleSend single && single.isSynchronous());
    if (eager && !offers.isEmpty()) {
      return WAITING;
    }
    if (length == PostedSend.DONE) {
      remove(send);
      return 0;
    }
    int cost = Frame.CHARGE + (eager ? (int) length : 0);
    if (cost > gate.creditSender.available(this)) {
      return gate.creditSender.stall(this, cost) && offers.isEmpty()
          ? gate.rendezvousSender.writeOffer(this, send, length, true)
          : WAITING;
    }
    if (!eager) {
      return gate.rendezvousSender.writeOffer(this, send, length, false);
    }
    return gate.eagerSender.write(this, send, (int) length) ? length : LINK_FULL;
  }

  /** Lets the sends behind a publisher that has no element go first. */
  private long yieldTag(PostedSend send) {
    if (send instanceof PublisherSend<?> publisher && !publisher.isIdle()) {
      // It has more to ask for, in the next turn.
      sends.append(send.entry());
      wake();
      return WAITING;
    }
    parked.append(send.entry());
    return 0;
  }

  private void rotateIfShared(PostedSend send) {
    if (!send.holdsTag() && sends.size() > 1) {
      sends.append(send.entry());
    }
  }

  private PendingWait asWait(PendingWait.Kind kind, long bytes) {
    return new PendingWait(kind, space, tag, -1, (long) sends.size() + parked.size(), bytes);
  }
}
