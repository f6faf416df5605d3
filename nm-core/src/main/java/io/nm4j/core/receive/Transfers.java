package io.nm4j.core.receive;

import io.nm4j.core.memory.Import;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The rendezvous that one gate's peer has open with us, by their ids. Owned by the engine. */
public final class Transfers {
  private final Inbox inbox;
  private final Matcher matcher;
  private final Replies replies;
  private final Int2ObjectHashMap<Transfer> open = new Int2ObjectHashMap<>();
  private int spares;
  private Fetch.@Nullable Source nextSource;
  private int nextSourceId;

  Transfers(Inbox inbox, Matcher matcher, Replies replies) {
    this.inbox = inbox;
    this.matcher = matcher;
    this.replies = replies;
  }

  /** The message of the offer that follows lies in memory on which we hold a lease. */
  public void source(int id, long leaseId, long offset) {
    Import lease = inbox.memory.imports().get(leaseId);
    nextSource = lease == null ? null : new Fetch.Source(lease, offset);
    nextSourceId = id;
  }

  /** The peer holds a message for us to pull. */
  public void offer(int space, long tag, int id, long length, boolean spare) {
    if (inbox.isSealed()) {
      return;
    }
    InStream stream = inbox.stream(space, tag);
    stream.requireNoTransfer();
    if (length < 0 || open.containsKey(id) || (spare && ++spares > Frame.SPARE_OFFERS)) {
      throw new MalformedException("an offer with a bad length or id, or one too many");
    }
    Transfer transfer = new Transfer(matcher, stream, id, length, spare);
    transfer.source = id == nextSourceId ? nextSource : null;
    nextSource = null;
    if (transfer.source != null
        && !transfer.source.lease().holds(transfer.source.offset(), length)) {
      throw new MalformedException("an offer that lies outside its buffer");
    }
    if (spare) {
      replies.reviewSoon();
    } else {
      replies.charge(stream, Frame.CHARGE);
    }
    open.put(id, transfer);
    stream.transfer = transfer;
    inbox.added(stream);
    if (spare && !transfer.isWanted()) {
      resolve(transfer, Frame.BOUNCE);
    } else {
      matcher.drain(stream);
    }
  }

  public void chunk(int id, long from, MemorySegment memory, long offset, int length) {
    Transfer transfer = open.get(id);
    if (transfer != null) {
      transfer.chunk(from, memory, offset, length);
    }
  }

  public void confirmed(int id, long attempt) {
    Transfer transfer = open.get(id);
    if (transfer != null) {
      transfer.confirmed(attempt);
    }
  }

  public void withdrawn(int id) {
    Transfer transfer = open.get(id);
    if (transfer != null) {
      drop(transfer);
    }
  }

  void reply(Transfer transfer, int type) {
    replies.add(transfer, type);
  }

  /** Ends a rendezvous, and tells the sender how. */
  void resolve(Transfer transfer, int outcome) {
    if (outcome == Frame.TAKEN) {
      inbox.count(transfer.length);
    } else if (outcome == Frame.BOUNCE) {
      matcher.starved.add(inbox);
    }
    drop(transfer);
    replies.add(transfer, outcome);
  }

  /** Returns the spare offers that have lost their receives, and says whether any are left. */
  boolean bounceUnwanted() {
    if (spares > 0) {
      for (Transfer transfer : List.copyOf(open.values())) {
        if (transfer.spare && !transfer.isWanted()) {
          resolve(transfer, Frame.BOUNCE);
        }
      }
    }
    return spares > 0;
  }

  void dropAll() {
    List.copyOf(open.values()).forEach(this::drop);
  }

  private void drop(Transfer transfer) {
    transfer.discard();
    transfer.inReplies.leave();
    open.remove(transfer.id);
    transfer.stream.transfer = null;
    if (transfer.spare) {
      spares--;
    } else {
      replies.refund(transfer.stream, Frame.CHARGE);
    }
    inbox.removed(transfer.stream);
  }
}
