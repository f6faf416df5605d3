package io.nm4j.core.protocol;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.match.ReceiveStream;
import io.nm4j.core.protocol.rma.ImportedLease;
import io.nm4j.core.strategy.PacketWriter;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The offers that one gate's peer has open, and the replies that they are due. Owned by the engine.
 */
final class RendezvousReceiver {
  final GateProtocols gate;
  final Counter copied;

  private final Int2ObjectHashMap<RendezvousTransfer> open = new Int2ObjectHashMap<>();
  private final IntrusiveList<RendezvousTransfer> replies = new IntrusiveList<>();
  private final Counter messages;
  private final Counter bytes;
  private int spareOffers;
  private RendezvousFetch.@Nullable Source nextSource;
  private int nextSourceId;
  private boolean stopped;

  RendezvousReceiver(GateProtocols gate, Counters counters) {
    this.gate = gate;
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

  void offerReceived(int space, long tag, int id, long length, boolean spare) {
    if (stopped) {
      return;
    }
    ReceiveStream stream = gate.receives.stream(space, tag);
    stream.requireNoOffer();
    if (length < 0 || open.containsKey(id) || (spare && ++spareOffers > Frame.SPARE_OFFERS)) {
      throw new MalformedException("an offer with a bad length or id, or one too many");
    }
    RendezvousTransfer transfer = new RendezvousTransfer(this, stream, id, length, spare);
    transfer.source = id == nextSourceId ? nextSource : null;
    nextSource = null;
    if (transfer.source != null
        && !transfer.source.lease().holds(transfer.source.offset(), length)) {
      throw new MalformedException("an offer that lies outside its buffer");
    }
    if (spare) {
      gate.delayControlFrames();
    } else {
      gate.creditReceiver.charge(stream, Frame.CHARGE);
    }
    open.put(id, transfer);
    gate.receives.addOffer(stream, transfer);
    if (spare && !transfer.isWanted()) {
      resolve(transfer, Frame.BOUNCE);
    } else {
      gate.node.matcher().drain(stream);
    }
  }

  void chunkReceived(int id, long from, MemorySegment memory, long offset, int length) {
    RendezvousTransfer transfer = open.get(id);
    if (transfer != null) {
      transfer.chunk(from, memory, offset, length);
    }
  }

  void confirmReceived(int id, long attempt) {
    RendezvousTransfer transfer = open.get(id);
    if (transfer != null) {
      transfer.confirmed(attempt);
    }
  }

  void withdrawReceived(int id) {
    RendezvousTransfer transfer = open.get(id);
    if (transfer != null) {
      drop(transfer);
    }
  }

  /** Queues a reply, in place of any unsent one to the same offer. */
  void reply(RendezvousTransfer transfer, int type) {
    if (stopped) {
      return;
    }
    // A correct sender has no more offers open than its credit and the spare slots allow.
    if (replies.size() > gate.creditReceiver.maxOffers() + 2 * Frame.SPARE_OFFERS) {
      replies.poll();
    }
    transfer.reply = type;
    replies.append(transfer.inReplies);
    gate.owner.scheduleWrite();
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

  /** Bounces the spare offers whose receives have gone. Returns whether any are left. */
  boolean bounceUnwanted() {
    if (spareOffers > 0) {
      for (RendezvousTransfer transfer : List.copyOf(open.values())) {
        if (transfer.spare && !transfer.isWanted()) {
          resolve(transfer, Frame.BOUNCE);
        }
      }
    }
    return spareOffers > 0;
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
      if (!writer.control(transfer.reply, 0, transfer.id, detail, 0)) {
        return false;
      }
      transfer.inReplies.unlink();
    }
    return true;
  }

  /** Drops the open offers. The outcomes of finished ones are still sent. */
  void stop() {
    stopped = true;
    List.copyOf(open.values()).forEach(this::drop);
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
    gate.receives.removeOffer(transfer.stream);
  }
}
