package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.collection.SmallLongMap;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.match.ReceiveStream;
import io.nm4j.core.protocol.rma.ImportedLease;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The offers that one gate's peer has open, and the replies that they are due. Owned by the engine.
 *
 * <p>A peer that stops in the middle of a message would hold its room or its receive for as long as
 * it is paused. If other peers wait for those, its transfers are suspended: they release what they
 * hold, and start again once the peer sends anything for a transfer.
 */
final class RendezvousReceiver {
  private static final long STALL_CHECK_INTERVAL = 250_000_000;

  final GateProtocols gate;
  final Counter copied;

  private final SmallLongMap<RendezvousTransfer> open = new SmallLongMap<>();
  private final IntrusiveList<RendezvousTransfer> replies = new IntrusiveList<>();
  private final Timers.Timer stallCheck;
  private final Counter messages;
  private final Counter bytes;
  private int spareOffers;
  private RendezvousFetch.@Nullable Source nextSource;
  private int nextSourceId;
  private boolean stopped;

  /** Whether a chunk or a CONFIRM has come since the last check. */
  private boolean heardFromSender;

  private boolean suspended;

  RendezvousReceiver(GateProtocols gate, Counters counters) {
    this.gate = gate;
    stallCheck = gate.node.loop().timers().timer(this::checkForStall);
    messages = counters.counter("messages.received");
    bytes = counters.counter("bytes.received");
    copied = counters.counter("bytes.copied");
  }

  /** The message of the offer that follows lies in memory on which this node holds a lease. */
  void sourceReceived(int id, long leaseId, long offset) {
    ImportedLease lease = gate.rma.imports().get(leaseId);
    nextSource = lease == null ? null : new RendezvousFetch.Source(lease, offset);
    nextSourceId = id;
  }

  void offerReceived(int type, int space, long tag, int id, long length) {
    if (stopped) {
      return;
    }
    // A receive that the last message's callback started may be the one for this message.
    gate.node.matcher().postStarted();
    senderActive();
    RendezvousTransfer transfer = open(gate.receives.stream(space, tag), type, id, length);
    if (transfer.spare && !transfer.isWanted()) {
      resolve(transfer, Frame.BOUNCE);
    } else {
      transfer.pushed = type == Frame.PUSHED_OFFER;
      gate.node.matcher().drain(transfer.stream);
      transfer.expected = transfer.attempt > 0;
      if (transfer.pushed && !transfer.expected && !transfer.inReplies.isLinked()) {
        reply(transfer, Frame.HOLD);
      }
      transfer.pushed = false;
    }
    if (transfer.spare) {
      gate.delayControlFrames();
      gate.creditReceiver.senderStarved(transfer.reply != Frame.BOUNCE);
    }
  }

  void chunkReceived(int id, long from, MemorySegment memory, long offset, int length) {
    RendezvousTransfer transfer = open.get(id);
    if (transfer != null) {
      transfer.chunk(from, memory, offset, length);
    }
    senderActive();
  }

  /** Asks again for the rest of each message whose chunks were coming. */
  void chunksLost() {
    for (RendezvousTransfer transfer : open.snapshot()) {
      if (transfer.awaitsChunks()) {
        reply(transfer, Frame.PULL);
      }
    }
  }

  void confirmReceived(int id, long attempt) {
    RendezvousTransfer transfer = open.get(id);
    if (transfer != null) {
      transfer.confirmed(attempt);
    }
    senderActive();
  }

  void withdrawReceived(int id) {
    RendezvousTransfer transfer = open.get(id);
    if (transfer != null) {
      transfer.restartFollowers();
      drop(transfer);
      gate.node.matcher().drain(transfer.stream);
    }
    senderActive();
  }

  /** Emits the transfers at the head of a stream that are whole, and starts the next. */
  void advance(ReceiveStream stream) {
    boolean more = true;
    while (more) {
      more = stream.firstOffer() instanceof RendezvousTransfer head && head.emitIfFilled();
    }
    gate.node.matcher().drain(stream);
  }

  /** Queues a reply, in place of any unsent one to the same offer. */
  void reply(RendezvousTransfer transfer, int type) {
    if (stopped) {
      return;
    }
    // A correct sender has no more offers open than its credit and the spare slots allow.
    if (replies.size() > gate.node.limits().budget() / Frame.CHARGE + 2 * Frame.SPARE_OFFERS) {
      replies.poll();
    }
    transfer.reply = type;
    replies.append(transfer.inReplies);
    if (!mayShareWrite(transfer)) {
      gate.owner.scheduleWrite();
    }
  }

  /**
   * Whether a reply can wait for those to the packets that have already arrived. A write for each
   * message would cost about as much as receiving it, unless the message is long.
   */
  private boolean mayShareWrite(RendezvousTransfer transfer) {
    return transfer.reply == Frame.TAKEN
        && transfer.expected
        && transfer.length < gate.writer.turnBytes()
        && gate.writer.linkHasBacklog();
  }

  /** Ends a rendezvous, and tells the sender how. */
  void resolve(RendezvousTransfer transfer, int outcome) {
    if (outcome == Frame.TAKEN) {
      messages.increment();
      bytes.add(transfer.length);
    } else if (outcome == Frame.BOUNCE) {
      gate.receives.reportUnmetDemand(true);
    }
    drop(transfer);
    reply(transfer, outcome);
  }

  /**
   * Refuses a message that is too large. Later messages of the same send must not pass it, so a
   * sender that may have offered some withdraws them all.
   */
  void reject(RendezvousTransfer transfer) {
    if (gate.supports(Feature.PIPELINED_RENDEZVOUS)) {
      transfer.discard();
      transfer.rejected = true;
      reply(transfer, Frame.REJECT);
    } else {
      resolve(transfer, Frame.REJECT);
    }
  }

  /** Bounces the spare offers whose receives have gone. Returns whether any are left. */
  boolean bounceUnwanted() {
    if (spareOffers > 0) {
      for (RendezvousTransfer transfer : open.snapshot()) {
        if (transfer.spare && !transfer.rejected && !transfer.isWanted()) {
          resolve(transfer, Frame.BOUNCE);
        }
      }
    }
    return spareOffers > 0;
  }

  void transferStarted() {
    if (!stallCheck.isSet()) {
      heardFromSender = true;
      stallCheck.setIn(STALL_CHECK_INTERVAL);
    }
  }

  /** Whether a wanted transfer must wait for its sender to resume, whom a PULL then prompts. */
  boolean isSuspended(RendezvousTransfer transfer) {
    if (suspended && transfer.reply != Frame.PULL) {
      reply(transfer, Frame.PULL);
    }
    return suspended && transfer.length > 0;
  }

  /** Returns false if the link filled first. */
  boolean writeReplies(PacketWriter writer) {
    RendezvousTransfer transfer;
    while ((transfer = replies.peek()) != null) {
      long detail =
          switch (transfer.reply) {
            case Frame.REJECT -> gate.node.reassembly().messageLimit;
            case Frame.FETCHED -> transfer.attempt;
            default -> transfer.position;
          };
      if (!writer.control(transfer.reply, transfer.expected ? 1 : 0, transfer.id, detail, 0)) {
        return false;
      }
      transfer.inReplies.unlink();
    }
    return true;
  }

  /** Drops the open offers. The outcomes of finished ones are still sent. */
  void stop() {
    stopped = true;
    stallCheck.cancel();
    open.snapshot().forEach(this::drop);
  }

  private RendezvousTransfer open(ReceiveStream stream, int type, int id, long length) {
    boolean spare = type == Frame.SPARE_OFFER;
    if (spare
        || !gate.supports(Feature.PIPELINED_RENDEZVOUS)
        || (stream.firstOffer() instanceof RendezvousTransfer head && head.spare)) {
      stream.requireNoOffer();
    }
    if (length < (spare ? 0 : 1)
        || open.containsKey(id)
        || (spare && ++spareOffers > Frame.SPARE_OFFERS)) {
      throw new MalformedException("an offer with a bad length or id, or one too many");
    }
    RendezvousTransfer transfer = new RendezvousTransfer(this, stream, id, length, spare);
    transfer.source = id == nextSourceId ? nextSource : null;
    nextSource = null;
    if (transfer.source != null
        && !transfer.source.lease().holds(transfer.source.offset(), length)) {
      throw new MalformedException("an offer that lies outside its buffer");
    }
    if (!spare) {
      gate.creditReceiver.charge(stream, Frame.CHARGE);
    }
    open.put(id, transfer);
    gate.receives.addOffer(stream, transfer);
    return transfer;
  }

  private void drop(RendezvousTransfer transfer) {
    transfer.discard();
    transfer.inReplies.unlink();
    open.remove(transfer.id);
    if (transfer.spare) {
      spareOffers--;
    } else {
      gate.creditReceiver.refund(transfer.stream, Frame.CHARGE);
    }
    gate.receives.removeOffer(transfer.stream, transfer);
  }

  private void senderActive() {
    heardFromSender = true;
    if (suspended) {
      suspended = false;
      for (RendezvousTransfer transfer : open.snapshot()) {
        if (transfer.reply == Frame.PULL && !transfer.awaitsSender()) {
          reply(transfer, Frame.HOLD);
        }
        gate.node.matcher().drain(transfer.stream);
      }
    }
  }

  private void checkForStall() {
    boolean silent = !heardFromSender;
    heardFromSender = false;
    boolean moving = false;
    for (RendezvousTransfer transfer : open.snapshot()) {
      if (silent && transfer.awaitsSender() && transfer.blocksOthers()) {
        suspended = true;
        transfer.restart();
        reply(transfer, Frame.PULL);
      }
      moving |= transfer.awaitsSender() || transfer.isFillingTarget();
    }
    if (moving) {
      stallCheck.setIn(STALL_CHECK_INTERVAL);
    }
  }
}
