package io.nm4j.core.send;

import static java.lang.System.Logger.Level.WARNING;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.table.Chain;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.PacketWriter;
import java.util.function.Predicate;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One gate's open rendezvous, and the streams that its budget starves. Owned by the engine.
 *
 * <p>A starved stream may hold the very message that the receiver waits for, so it makes a spare
 * offer, which needs no credit. If nobody wants that message the receiver bounces it, and the
 * stream rests until credit returns or the receiver says that it has demand. Neither side keeps
 * state for the other's subscribers.
 */
final class Offers {
  private static final long STALL_CHECK = 5_000_000_000L;

  private final Outbox.Owner owner;
  private final Int2ObjectHashMap<OutStream> open = new Int2ObjectHashMap<>();
  private final Chain<OutStream> awaitingSlot = new Chain<>();
  private final Chain<OutStream> resting = new Chain<>();
  private final Chain<OutStream> bounced = new Chain<>();
  private final Timers.Timer stallCheck;
  private final Counter rendezvous;
  private final Counter spareOffers;

  /** Starts just short of wrapping, so that a fault there shows at once and not after days. */
  private int lastId = Integer.MAX_VALUE - 3;

  private int spares;
  private boolean clearDue;

  Offers(Outbox.Owner owner, Timers timers, Counters counters) {
    this.owner = owner;
    stallCheck = timers.timer(this::reportStalls);
    rendezvous = counters.counter("rendezvous.offers");
    spareOffers = counters.counter("rendezvous.spare");
  }

  int nextId() {
    do {
      lastId++;
    } while (open.containsKey(lastId));
    return lastId;
  }

  @Nullable OutStream stream(int id) {
    return open.get(id);
  }

  void opened(OutStream stream, OutStream.Offer offer) {
    open.put(offer.id, stream);
    rendezvous.increment();
    if (offer.spare) {
      spares++;
      spareOffers.increment();
    }
    if (!stallCheck.isSet()) {
      stallCheck.setIn(STALL_CHECK);
    }
  }

  void closed(OutStream.Offer offer) {
    open.remove(offer.id);
    if (offer.spare) {
      spares--;
    }
  }

  void bounced(OutStream stream) {
    bounced.append(stream.bounced);
    clearDue = true;
  }

  /**
   * Returns whether the stream may make a spare offer now. If not, it is woken when it can move.
   */
  boolean starve(OutStream stream) {
    // With messages in flight the stream is either unwanted or about to get its own credit back.
    if (stream.bounced.isChained() || stream.inFlight > 0) {
      resting.append(stream.place);
    } else if (spares == Frame.SPARE_OFFERS) {
      awaitingSlot.append(stream.place);
    } else {
      return true;
    }
    return false;
  }

  /** Wakes as many starved streams as this much credit could move. */
  void budgetReturned(int credit) {
    OutStream stream;
    for (int left = credit; left > 0; left -= Frame.CHARGE) {
      if ((stream = awaitingSlot.peek()) == null && (stream = resting.peek()) == null) {
        return;
      }
      stream.wake();
    }
  }

  void wanted(Predicate<OutStream> pattern) {
    for (OutStream stream : bounced.snapshot()) {
      if (pattern.test(stream)) {
        stream.offerAgain();
      }
    }
  }

  /** Hands out the spare slots that are free. */
  void wakeForFreeSlots() {
    OutStream stream;
    int free = Frame.SPARE_OFFERS - spares;
    while (free-- > 0 && (stream = awaitingSlot.peek()) != null) {
      stream.wake();
    }
  }

  /** Tells the receiver, once nothing is held back, that it can stop announcing its demand. */
  void writeClear(PacketWriter writer) {
    if (clearDue && spares == 0 && bounced.isEmpty()) {
      clearDue = !writer.control(Frame.CLEAR, 0, 0, 0, 0);
    }
  }

  void end() {
    open.clear();
    clearDue = false;
    stallCheck.cancel();
  }

  private void reportStalls() {
    for (OutStream stream : open.values()) {
      OutStream.Offer offer = stream.offer();
      if (offer != null && !offer.pulled && ++offer.idleChecks == 3) {
        System.getLogger("io.nm4j")
            .log(
                WARNING,
                () ->
                    ("%s: a message of %d bytes on tag %d has waited over 10 s for its receiver."
                            + " A send over 16 KiB completes only once it is received, so subscribe"
                            + " to the receive before waiting for the send")
                        .formatted(owner, offer.length, stream.tag));
      }
    }
    if (!open.isEmpty()) {
      stallCheck.setIn(STALL_CHECK);
    }
  }
}
