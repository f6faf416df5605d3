package io.nm4j.core.send;

import io.nm4j.core.counter.Wait;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.setting.Units;
import io.nm4j.core.table.Chain;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import io.nm4j.core.wire.PacketWriter;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The sends that wait on one tag of one gate, and the credit that the tag has used. It exists only
 * while it has either. Owned by the engine.
 */
final class OutStream {
  /** The bytes that a stream may write before the next has its turn. */
  private static final int TURN_BYTES = 64 * 1024;

  // What a step returns in place of the bytes that it wrote.
  private static final long WAITING = -1;
  private static final long LINK_FULL = -2;

  private static final long NOT_FETCHED = -1;

  final int space;
  final long tag;
  final Chain<Send> sends = new Chain<>();

  /** Its place among the streams that can move, or among those that wait for the gate's budget. */
  final Chain.Place<OutStream> place = new Chain.Place<>(this);

  int inFlight;
  int urgentSends;
  boolean stalled;

  /** Chained from when the receiver turns down a spare offer until it shows demand. */
  final Chain.Place<OutStream> bounced = new Chain.Place<>(this);

  private final Outbox outbox;
  private final PacketWriter writer;
  private @Nullable Offer offer;

  /** The rendezvous of the message at the head. Nothing passes it. */
  static final class Offer {
    final int id;
    final long length;
    final boolean spare;
    long position;
    boolean pulled;
    boolean withdrawn;
    int idleChecks;

    /** The attempt that the receiver has fetched by itself, and wants confirmed. */
    long fetched = NOT_FETCHED;

    Offer(int id, long length, boolean spare) {
      this.id = id;
      this.length = length;
      this.spare = spare;
    }
  }

  OutStream(Outbox outbox, int space, long tag) {
    this.outbox = outbox;
    this.writer = outbox.writer;
    this.space = space;
    this.tag = tag;
  }

  boolean isIdle() {
    return offer == null && sends.isEmpty();
  }

  @Nullable Offer offer() {
    return offer;
  }

  void wake() {
    outbox.wake(this);
  }

  void offerAgain() {
    bounced.leave();
    wake();
  }

  /** Starts a small message. Returns where its payload goes, or -1 without credit or room. */
  int beginMessage(int length) {
    return length + Frame.CHARGE <= headroom() ? writer.beginMessage(space, tag, length) : -1;
  }

  void endMessage(int offset, int length) {
    writer.endMessage(space, tag, offset, length);
    staged(1, length);
  }

  /** Charges and counts small messages that are in the packet. */
  void staged(int count, int bytes) {
    outbox.credit.spend(this, bytes + count * Frame.CHARGE);
    outbox.countSmall(count, bytes);
  }

  /** The credit that it may spend now. */
  int headroom() {
    return outbox.credit.headroom(this);
  }

  /** Takes a send out of the queue. If its message is on offer, the offer is withdrawn. */
  void remove(Send send) {
    if (offer != null && sends.peek() == send) {
      offer.withdrawn = true;
    }
    if (send.urgent) {
      urgentSends--;
    }
    outbox.retire(send);
  }

  /** Fails its sends, but for a first one whose messages have all gone. */
  void removeAll(Failure why) {
    Send head = sends.peek();
    if (head != null && head.failure == null && head.isExhausted()) {
      remove(head);
    }
    for (Send send : sends.snapshot()) {
      send.failure = send.failure == null ? why : send.failure;
      remove(send);
    }
  }

  /**
   * Writes what it can, up to one turn's worth, and asks for another turn if there is more.
   *
   * @return false if the link is full
   */
  boolean takeTurn() {
    outbox.stallClock.end(this);
    long quota = TURN_BYTES;
    while (quota > 0) {
      Send send = sends.peek();
      Offer open = offer;
      long written;
      if (open != null && open.withdrawn) {
        written = withdraw(open);
      } else if (send == null) {
        outbox.forgetIfUnused(this);
        return true;
      } else if (send.isCancelled() || send.failure != null) {
        remove(send);
        continue;
      } else {
        written = write(send, open);
      }
      if (written == WAITING) {
        return true;
      }
      if (written == LINK_FULL) {
        return false;
      }
      quota -= written + Frame.CHARGE;
    }
    wake();
    return true;
  }

  private long write(Send send, @Nullable Offer open) {
    try {
      return open == null ? writeNext(send) : writeChunk(send, open);
    } catch (Throwable e) {
      send.failure = Failure.caller(e);
      return 0;
    } finally {
      outbox.stage.setEncoding(false);
    }
  }

  private long writeNext(Send send) {
    long length = send.next();
    if (length == Send.NOT_YET) {
      return WAITING;
    }
    if (length == Send.DONE) {
      remove(send);
      return 0;
    }
    boolean small = length <= Frame.EAGER_LIMIT;
    int cost = Frame.CHARGE + (small ? (int) length : 0);
    if (cost > headroom()) {
      return outbox.stall(this, cost) ? writeOffer(send, length, true) : WAITING;
    }
    if (!small) {
      return writeOffer(send, length, false);
    }
    int offset = writer.beginMessage(space, tag, (int) length);
    if (offset < 0) {
      return LINK_FULL;
    }
    outbox.stage.setEncoding(true);
    send.copyWhole(writer.staging(), offset, (int) length);
    if (!send.isCancelled()) {
      endMessage(offset, (int) length);
      sent(send);
    }
    return length;
  }

  private long writeOffer(Send send, long length, boolean spare) {
    int id = outbox.offers.nextId();
    if (send.region != null
        && length > Frame.EAGER_LIMIT
        && !outbox.memory.exports().writeSource(writer, id, send.region, send.segment())) {
      return LINK_FULL;
    }
    if (!writer.control(spare ? Frame.SPARE_OFFER : Frame.OFFER, space, id, tag, length)) {
      return LINK_FULL;
    }
    offer = new Offer(id, length, spare);
    if (!spare) {
      outbox.credit.spend(this, Frame.CHARGE);
    }
    outbox.offers.opened(this, offer);
    return WAITING;
  }

  private long writeChunk(Send send, Offer open) {
    if (open.fetched != NOT_FETCHED) {
      // The send was not cancelled before now, so its bytes stood still while they were fetched.
      if (!writer.control(Frame.CONFIRM, 0, open.id, open.fetched, 0)) {
        return LINK_FULL;
      }
      open.fetched = NOT_FETCHED;
    }
    if (!open.pulled || open.position == open.length) {
      return WAITING;
    }
    int length = writer.chunkRoom(open.length - open.position);
    if (length == 0) {
      return LINK_FULL;
    }
    long offset = writer.begin(Frame.CHUNK, 0, length, open.id, open.position, length);
    outbox.stage.setEncoding(true);
    send.copy(open.position, writer.memory(), offset, length);
    if (!send.isCancelled()) {
      writer.end(length);
      open.position += length;
      outbox.countCopied(length);
    }
    return length;
  }

  private long withdraw(Offer open) {
    if (!writer.control(Frame.WITHDRAW, 0, open.id, 0, 0)) {
      return LINK_FULL;
    }
    close(open);
    return 0;
  }

  void waits(Consumer<Wait> report) {
    if (offer != null && !offer.pulled) {
      report.accept(new Wait(Wait.Kind.RENDEZVOUS, space, tag, -1, sends.size(), offer.length));
    } else if (!sends.isEmpty() && (stalled || place.isChained())) {
      Wait.Kind kind = stalled ? Wait.Kind.CREDIT : Wait.Kind.LINK;
      report.accept(new Wait(kind, space, tag, -1, sends.size(), stalled ? inFlight : 0));
    }
  }

  /** Acts on the receiver's reply to the open offer. */
  void onReply(int type, long detail) {
    Offer open = offer;
    if (open == null) {
      return;
    }
    Send send = open.withdrawn ? null : sends.peek();
    open.pulled = type == Frame.PULL;
    switch (type) {
      case Frame.PULL -> {
        if (detail < 0 || detail > open.length) {
          throw new MalformedException("a pull from outside the message");
        }
        open.position = detail;
      }
      case Frame.FETCHED -> open.fetched = detail;
      case Frame.TAKEN -> {
        close(open);
        outbox.countLarge(open.length);
        if (send != null) {
          sent(send);
        }
      }
      case Frame.BOUNCE -> {
        close(open);
        outbox.offers.bounced(this);
      }
      case Frame.REJECT -> {
        close(open);
        if (send != null) {
          send.failure = tooLarge(open.length, detail);
          remove(send);
        }
      }
      default -> {}
    }
    wake();
  }

  private void sent(Send send) {
    bounced.leave();
    if (send.advance()) {
      remove(send);
    }
  }

  private void close(Offer open) {
    offer = null;
    outbox.offers.closed(open);
  }

  private static Failure tooLarge(long length, long limit) {
    String why =
        length > limit
            ? "its message.limit is " + Units.formatSize(limit) + "; raise that"
            : "its heap has no room; give it a larger one";
    return Failure.limit(
        "the receiver cannot take a message of %d bytes: %s, or use receiveInto"
            .formatted(length, why));
  }
}
