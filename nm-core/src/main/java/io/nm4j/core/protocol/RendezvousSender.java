package io.nm4j.core.protocol;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.log.Log;
import io.nm4j.core.log.Trace;
import io.nm4j.core.setting.Units;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import org.agrona.collections.Int2ObjectHashMap;

/**
 * Offers the messages that are too large for one frame or have no credit, and sends their chunks
 * when the receiver pulls. It keeps each message until the receiver has emitted it. Owned by the
 * engine.
 */
final class RendezvousSender {
  private static final Log UNRECEIVED = Log.warning();
  private static final long STALL_CHECK_INTERVAL = 5_000_000_000L;

  private final GateProtocols gate;
  private final PacketWriter writer;
  private final CreditSender credit;
  private final Int2ObjectHashMap<RendezvousOffer> open = new Int2ObjectHashMap<>();
  private final Timers.Timer stallCheck;
  private final Counter offers;
  private final Counter spareOffers;
  private final Counter messages;
  private final Counter bytes;
  private final Counter copied;

  /** Starts just short of wrapping, so that a fault there shows at once and not after days. */
  private int lastId = Integer.MAX_VALUE - 3;

  RendezvousSender(GateProtocols gate, Counters counters) {
    this.gate = gate;
    writer = gate.writer;
    credit = gate.creditSender;
    stallCheck = gate.node.loop().timers().timer(this::reportStalls);
    offers = counters.counter("rendezvous.offers");
    spareOffers = counters.counter("rendezvous.spare");
    messages = counters.counter("messages.sent");
    bytes = counters.counter("bytes.sent");
    copied = counters.counter("bytes.copied");
  }

  /** Offers the next message of a send. Returns a result of {@link SendStream#takeTurn}'s steps. */
  long writeOffer(SendStream stream, PostedSend send, long length, boolean spare) {
    do {
      lastId++;
    } while (open.containsKey(lastId));
    if (send.region != null
        && length > Frame.EAGER_LIMIT
        && !gate.rma.exports().writeSource(writer, lastId, send.region, send.segment())) {
      return SendStream.LINK_FULL;
    }
    int type = spare ? Frame.SPARE_OFFER : Frame.OFFER;
    if (!writer.control(type, stream.space, lastId, stream.tag, length)) {
      return SendStream.LINK_FULL;
    }
    stream.offer = new RendezvousOffer(stream, lastId, length, spare);
    stream.offer.span = Trace.rendezvous(gate.owner.peer(), stream.tag, length);
    open.put(lastId, stream.offer);
    offers.increment();
    if (spare) {
      credit.spareOfferOpened();
      spareOffers.increment();
    } else {
      credit.spend(stream, Frame.CHARGE);
    }
    if (!stallCheck.isSet()) {
      stallCheck.setIn(STALL_CHECK_INTERVAL);
    }
    return SendStream.WAITING;
  }

  /** Writes what an open offer is due: a CONFIRM, or its next chunk. */
  long writeData(RendezvousOffer offer, PostedSend send) {
    if (offer.fetched != RendezvousOffer.NOT_FETCHED) {
      // The send was not cancelled before now, so its bytes did not change during the fetch.
      if (!writer.control(Frame.CONFIRM, 0, offer.id, offer.fetched, 0)) {
        return SendStream.LINK_FULL;
      }
      offer.fetched = RendezvousOffer.NOT_FETCHED;
    }
    if (!offer.pulled || offer.position == offer.length) {
      return SendStream.WAITING;
    }
    int length = writer.reserveChunk(offer.length - offer.position);
    if (length == 0) {
      return SendStream.LINK_FULL;
    }
    long offset = writer.begin(Frame.CHUNK, 0, length, offer.id, offer.position, length);
    gate.node.staging().setEncoding(true);
    send.copy(offer.position, writer.memory(), offset, length);
    if (!send.isCancelled()) {
      writer.end(length);
      offer.position += length;
      copied.add(length);
    }
    return length;
  }

  long writeWithdraw(RendezvousOffer offer) {
    if (!writer.control(Frame.WITHDRAW, 0, offer.id, 0, 0)) {
      return SendStream.LINK_FULL;
    }
    close(offer, "withdrawn");
    return 0;
  }

  /** Acts on the receiver's reply to an offer. One that crossed a WITHDRAW is ignored. */
  void replyReceived(int type, int id, long detail) {
    RendezvousOffer offer = open.get(id);
    if (offer == null) {
      return;
    }
    SendStream stream = offer.stream;
    PostedSend send = offer.withdrawn ? null : stream.sends.peek();
    offer.pulled = type == Frame.PULL;
    switch (type) {
      case Frame.PULL -> {
        if (detail < 0 || detail > offer.length) {
          throw new MalformedException("a pull from outside the message");
        }
        offer.position = detail;
      }
      case Frame.FETCHED -> offer.fetched = detail;
      case Frame.TAKEN -> {
        close(offer, "taken");
        messages.increment();
        bytes.add(offer.length);
        if (send != null) {
          stream.messageSent(send);
        }
      }
      case Frame.BOUNCE -> {
        close(offer, "bounced");
        credit.bounced(stream);
      }
      case Frame.REJECT -> {
        close(offer, "rejected");
        if (send != null) {
          send.failure = tooLarge(offer.length, detail);
          stream.remove(send);
        }
      }
      default -> {}
    }
    stream.wake();
  }

  void stop() {
    open.values().forEach(offer -> offer.span.end("gate ended"));
    open.clear();
    stallCheck.cancel();
  }

  private void close(RendezvousOffer offer, String outcome) {
    offer.span.end(outcome);
    offer.stream.offer = null;
    open.remove(offer.id);
    if (offer.spare) {
      credit.spareOfferClosed();
    }
  }

  private void reportStalls() {
    for (RendezvousOffer offer : open.values()) {
      if (!offer.pulled && ++offer.stallChecks == 3) {
        UNRECEIVED.log(
            "{}",
            ("%s: a message of %d bytes on tag %d has waited over 10 s for its receiver."
                    + " A send over 16 KiB completes only once it is received, so subscribe"
                    + " to the receive before waiting for the send")
                .formatted(gate.owner, offer.length, offer.stream.tag));
      }
    }
    if (!open.isEmpty()) {
      stallCheck.setIn(STALL_CHECK_INTERVAL);
    }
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
