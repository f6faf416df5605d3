package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.strategy.StreamScheduler;
import io.nm4j.core.wire.Frame;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The sends that wait on one tag of one gate, and the credit that the tag has spent. It exists only
 * while it has either. It chooses the protocol for each message. Owned by the engine.
 */
final class SendStream extends StreamScheduler.Stream {
  // What a step of a turn returns in place of the bytes that it wrote.
  static final long WAITING = -1;
  static final long LINK_FULL = -2;

  final int space;
  final long tag;
  final IntrusiveList<PostedSend> sends = new IntrusiveList<>();

  /** Linked from when the receiver bounces a spare offer until it reports demand. */
  final IntrusiveList.Entry<SendStream> bounced = new IntrusiveList.Entry<>(this);

  /** The rendezvous of the message at the head. No message passes it. */
  @Nullable RendezvousOffer offer;

  int creditSpent;
  int urgentSends;
  boolean stalled;

  private final GateProtocols gate;

  SendStream(GateProtocols gate, int space, long tag) {
    this.gate = gate;
    this.space = space;
    this.tag = tag;
  }

  boolean isIdle() {
    return offer == null && sends.isEmpty();
  }

  void wake() {
    gate.scheduler.wake(this);
  }

  void creditReturned() {
    if (isIdle()) {
      gate.sends.forgetIfUnused(this);
    } else {
      wake();
    }
  }

  /** The head message of the first send has gone. */
  void messageSent(PostedSend send) {
    bounced.unlink();
    if (send.advance()) {
      remove(send);
    }
  }

  /** Takes a send out of the queue. If its message is on offer, the offer is withdrawn. */
  void remove(PostedSend send) {
    if (offer != null && sends.peek() == send) {
      offer.withdrawn = true;
    }
    if (send.urgent) {
      urgentSends--;
    }
    gate.sends.retire(send);
  }

  /** Fails its sends, except a first one whose messages have all gone. */
  void removeAll(Failure why) {
    PostedSend head = sends.peek();
    if (head != null && head.failure == null && head.isExhausted()) {
      remove(head);
    }
    for (PostedSend send : sends.snapshot()) {
      send.failure = send.failure == null ? why : send.failure;
      remove(send);
    }
  }

  void reportWaits(Consumer<PendingWait> report) {
    if (offer != null && !offer.pulled) {
      report.accept(asWait(PendingWait.Kind.RENDEZVOUS, offer.length));
    } else if (!sends.isEmpty() && stalled) {
      report.accept(asWait(PendingWait.Kind.CREDIT, creditSpent));
    } else if (!sends.isEmpty() && entry.isLinked()) {
      report.accept(asWait(PendingWait.Kind.LINK, 0));
    }
  }

  @Override
  protected boolean isUrgent() {
    return urgentSends > 0;
  }

  @Override
  protected boolean takeTurn() {
    gate.creditSender.endStall(this);
    long quota = StreamScheduler.TURN_BYTES;
    while (quota > 0) {
      PostedSend send = sends.peek();
      long written;
      if (offer != null && offer.withdrawn) {
        written = gate.rendezvousSender.writeWithdraw(offer);
      } else if (send == null) {
        gate.sends.forgetIfUnused(this);
        return true;
      } else if (send.isCancelled() || send.failure != null) {
        remove(send);
        continue;
      } else {
        written = write(send);
      }
      if (written < 0) {
        return written == WAITING;
      }
      quota -= written + Frame.CHARGE;
    }
    wake();
    return true;
  }

  private long write(PostedSend send) {
    try {
      return offer == null ? writeNext(send) : gate.rendezvousSender.writeData(offer, send);
    } catch (Throwable e) {
      send.failure = Failure.caller(e);
      return 0;
    } finally {
      gate.node.staging().setEncoding(false);
    }
  }

  private long writeNext(PostedSend send) {
    long length = send.nextLength();
    if (length == PostedSend.NOT_YET) {
      return WAITING;
    }
    if (length == PostedSend.DONE) {
      remove(send);
      return 0;
    }
    boolean eager = length <= Frame.EAGER_LIMIT;
    int cost = Frame.CHARGE + (eager ? (int) length : 0);
    if (cost > gate.creditSender.available(this)) {
      return gate.creditSender.stall(this, cost)
          ? gate.rendezvousSender.writeOffer(this, send, length, true)
          : WAITING;
    }
    if (!eager) {
      return gate.rendezvousSender.writeOffer(this, send, length, false);
    }
    return gate.eagerSender.write(this, send, (int) length) ? length : LINK_FULL;
  }

  private PendingWait asWait(PendingWait.Kind kind, long bytes) {
    return new PendingWait(kind, space, tag, -1, sends.size(), bytes);
  }
}
