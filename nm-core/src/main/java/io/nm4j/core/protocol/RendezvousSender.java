package io.nm4j.core.protocol;

import io.nm4j.core.collection.SmallLongMap;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.log.Trace;
import io.nm4j.core.protocol.rma.BufferRegion;
import io.nm4j.core.setting.Units;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;

/**
 * Offers the messages that are too large for one frame or have no credit, and sends their chunks.
 * It keeps each message until the receiver has emitted it. Owned by the engine.
 *
 * <p>With {@link Feature#PIPELINED_RENDEZVOUS}, a tag's next offer follows as soon as the last
 * chunk before it is written. And while the receiver has been ready for each offer, chunks follow
 * their offer at once. A receiver that is not ready after all discards them, and pulls later.
 */
final class RendezvousSender {
  private static final String TAKEN = "taken";
  private static final int MAX_OFFERS_PER_TAG = 64;

  private final GateProtocols gate;
  private final PacketWriter writer;
  private final CreditSender credit;
  private final SmallLongMap<RendezvousOffer> open = new SmallLongMap<>();
  private final Counter offers;
  private final Counter spareOffers;
  private final Counter pushes;
  private final Counter messages;
  private final Counter bytes;
  private final Counter copied;

  /** Starts just short of wrapping, so that a fault there shows at once and not after days. */
  private int lastId = Integer.MAX_VALUE - 3;

  /** Whether a receive was waiting when the last offer arrived. */
  private boolean receiverReady;

  /** A longer message may be over the receiver's limit, so it is not pushed. */
  private long longestTaken;

  RendezvousSender(GateProtocols gate, Counters counters) {
    this.gate = gate;
    writer = gate.writer;
    credit = gate.creditSender;
    offers = counters.counter("rendezvous.offers");
    spareOffers = counters.counter("rendezvous.spare");
    pushes = counters.counter("rendezvous.pushed");
    messages = counters.counter("messages.sent");
    bytes = counters.counter("bytes.sent");
    copied = counters.counter("bytes.copied");
  }

  /** Whether a stream that has offers open may make another. */
  boolean mayOfferAgain(SendStream stream) {
    if (!gate.supports(Feature.PIPELINED_RENDEZVOUS)
        || stream.offers.size() == MAX_OFFERS_PER_TAG) {
      return false;
    }
    for (var entry = stream.offers.first(); entry != null; entry = entry.next()) {
      if (!entry.member().allowsNext()) {
        return false;
      }
    }
    return true;
  }

  /** Offers the next message of a send. Returns a result of {@link SendStream#takeTurn}'s steps. */
  long writeOffer(SendStream stream, PostedSend send, long length, boolean spare) {
    Payload payload = send.payload();
    do {
      lastId++;
    } while (open.containsKey(lastId));
    BufferRegion region = length > Frame.EAGER_LIMIT ? send.region() : null;
    boolean fetchable = false;
    if (region != null && payload instanceof Payload.InSegment(MemorySegment segment)) {
      if (!gate.rma.exports().writeSource(writer, lastId, region, segment)) {
        return SendStream.LINK_FULL;
      }
      fetchable = gate.rma.exports().canBeFetched(region);
    }
    boolean push = receiverReady && !spare && !fetchable && length <= longestTaken;
    int type = spare ? Frame.SPARE_OFFER : push ? Frame.PUSHED_OFFER : Frame.OFFER;
    if (!writer.control(type, stream.space, lastId, stream.tag, length)) {
      return SendStream.LINK_FULL;
    }
    RendezvousOffer offer = new RendezvousOffer(stream, send, payload, lastId, spare, fetchable);
    offer.pulled = push;
    offer.span = Trace.rendezvous(gate.owner.peer(), stream.tag, length);
    open.put(lastId, offer);
    stream.offers.append(offer.inStream);
    send.openOffers++;
    offers.increment();
    pushes.add(push ? 1 : 0);
    gate.sends.monitor.watch();
    if (spare) {
      // It may be bounced, so the send keeps the message for now.
      credit.spareOfferOpened();
      spareOffers.increment();
    } else {
      credit.spend(stream, Frame.CHARGE);
      stream.messageOffered(send);
    }
    return 0;
  }

  /** Writes a frame that one of a stream's open offers is due. {@code WAITING} if none is. */
  long writeNext(SendStream stream) {
    RendezvousOffer withdrawn = null;
    RendezvousOffer due = null;
    for (var entry = stream.offers.first(); entry != null; entry = entry.next()) {
      RendezvousOffer offer = entry.member();
      if (offer.send.over) {
        // The last one first, so that no message of a send is taken after an earlier one has gone.
        withdrawn = offer;
      } else if (due == null
          && (offer.hasChunks() || offer.fetched != RendezvousOffer.NOT_FETCHED)) {
        due = offer;
      }
    }
    if (withdrawn != null) {
      return writeWithdraw(withdrawn);
    }
    return due == null ? SendStream.WAITING : writeData(due);
  }

  /** Acts on the receiver's reply to an offer. One that crossed a WITHDRAW is ignored. */
  void replyReceived(int type, int id, boolean expected, long detail) {
    RendezvousOffer offer = open.get(id);
    if (offer == null) {
      return;
    }
    SendStream stream = offer.stream;
    boolean pipelined = gate.supports(Feature.PIPELINED_RENDEZVOUS);
    offer.pulled = type == Frame.PULL;
    switch (type) {
      case Frame.PULL -> {
        if (detail < 0 || detail > offer.payload.length()) {
          throw new MalformedException("a pull from outside the message");
        }
        offer.position = detail;
        receiverReady = expected && pipelined;
      }
      case Frame.HOLD -> receiverReady = false;
      case Frame.FETCHED -> offer.fetched = detail;
      case Frame.TAKEN -> {
        close(offer, TAKEN);
        messages.increment();
        bytes.add(offer.payload.length());
        longestTaken = Math.max(longestTaken, offer.payload.length());
        stream.offerTaken(offer);
      }
      case Frame.BOUNCE -> {
        if (!offer.spare) {
          throw new MalformedException("a bounce of an offer that had credit");
        }
        close(offer, "bounced");
        credit.bounced(stream);
      }
      default -> {
        if (!pipelined) {
          close(offer, "rejected");
        }
        stream.fail(offer.send, tooLarge(offer.payload.length(), detail));
      }
    }
    stream.wake();
  }

  /** The gate has ended, so nothing need be withdrawn. */
  void stop() {
    open.snapshot().forEach(offer -> close(offer, "gate ended"));
  }

  private long writeData(RendezvousOffer offer) {
    PostedSend send = offer.send;
    if (send.isCancelled()) {
      offer.stream.remove(send);
      return 0;
    }
    if (offer.fetched != RendezvousOffer.NOT_FETCHED) {
      // The send was not cancelled before now, so its bytes did not change during the fetch.
      if (!writer.control(Frame.CONFIRM, 0, offer.id, offer.fetched, 0)) {
        return SendStream.LINK_FULL;
      }
      offer.fetched = RendezvousOffer.NOT_FETCHED;
      return 0;
    }
    int length = writer.reserveChunk(offer.payload.length() - offer.position);
    if (length == 0) {
      return SendStream.LINK_FULL;
    }
    long offset = writer.begin(Frame.CHUNK, 0, length, offer.id, offer.position, length);
    try {
      offer.payload.copy(offer.position, writer.memory(), offset, length);
    } catch (IllegalStateException closedArena) {
      offer.stream.fail(send, Failure.caller(closedArena));
      return 0;
    }
    if (!send.isCancelled()) {
      writer.endChunk(length);
      offer.position += length;
      copied.add(length);
      if (!offer.hasChunks()) {
        writer.endOfMessage();
      }
    }
    return length;
  }

  private long writeWithdraw(RendezvousOffer offer) {
    if (!writer.control(Frame.WITHDRAW, 0, offer.id, 0, 0)) {
      return SendStream.LINK_FULL;
    }
    close(offer, "withdrawn");
    return 0;
  }

  private void close(RendezvousOffer offer, String outcome) {
    offer.span.end(outcome);
    offer.inStream.unlink();
    open.remove(offer.id);
    offer.send.openOffers--;
    if (offer.spare) {
      credit.spareOfferClosed();
    } else {
      offer.send.release(offer.payload, outcome.equals(TAKEN));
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
