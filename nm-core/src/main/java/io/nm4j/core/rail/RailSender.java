package io.nm4j.core.rail;

import static io.nm4j.core.rail.RailHeader.ACK_NOW;
import static io.nm4j.core.rail.RailHeader.BYTES;
import static io.nm4j.core.wire.Frame.WORD;

import io.nm4j.core.driver.BufferClaim;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkCapabilities;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The link that a gate with rails writes to. It numbers each packet, gives it to a rail, and sends
 * it again if that rail fails first. Owned by the engine.
 */
public final class RailSender implements Link {
  final ResendLog log;

  private final RailSet set;
  private final BufferClaim claim = new BufferClaim();
  private final Runnable writeOwnPackets = this::writeOwnPackets;

  /** The rail that takes every packet with no further check, if there is one. */
  private @Nullable Rail only;

  /** The rail of the open claim, or of the last one. */
  private @Nullable Rail current;

  /** Every packet from this one on was sent on {@link #current}. */
  private int firstOnCurrent;

  private boolean claimOpen;
  private boolean claimIsStriped;
  private int chunkStart;
  private int chunkEnd;

  /** Whether the gate awaits {@code writable}. */
  private boolean blocked;

  private boolean resendDue;
  private boolean writeScheduled;
  private boolean peerWantsOneRail;

  RailSender(RailSet set) {
    this.set = set;
    log = new ResendLog(set.node.budget());
  }

  @Override
  public boolean claim(int minimum, BufferClaim frames) {
    Rail rail = !log.hasRoom() ? null : only != null ? only : choose(minimum);
    if (rail == null || !rail.link.claim(PACKET_BYTES, claim)) {
      blocked = true;
      endBatches();
      if (rail == null) {
        requestAcks();
      }
      return false;
    }
    if (rail != current) {
      current = rail;
      firstOnCurrent = log.nextSequence();
    }
    claimOpen = true;
    // No more than every link carries, since any of them may have to send it again.
    frames.set(claim.memory(), claim.offset() + BYTES, PACKET_BYTES - BYTES);
    return true;
  }

  /** These bytes of the open claim are a CHUNK frame, which need not be kept. */
  public void chunkWritten(int start, int end) {
    chunkStart = start;
    chunkEnd = end;
  }

  @Override
  public void send(int length, boolean more) {
    Rail rail = current;
    if (rail == null || !claimOpen) {
      return;
    }
    claimOpen = false;
    if (length == 0) {
      rail.link.send(0, more);
    } else {
      int sequence = log.nextSequence();
      int kept = chunkEnd == length ? chunkStart : length;
      log.add(RailHeader.FRAMES, rail.serial, claim.memory(), claim.offset() + BYTES, length, kept);
      boolean wantsAck = log.isHalfFull() && rail.requested <= rail.acknowledged;
      if (claimIsStriped) {
        rail.beforeQueueing();
        rail.striped = rail.sent + BYTES + length;
      }
      transmit(
          rail,
          RailHeader.FRAMES | (wantsAck || claimIsStriped ? ACK_NOW : 0),
          sequence,
          length,
          more);
      if (length > Frame.EAGER_LIMIT) {
        set.wantRails();
      }
    }
    chunkEnd = 0;
    rail.batching = more;
    if (!more && only == null) {
      endBatches();
    }
  }

  @Override
  public boolean hasBacklog() {
    return only != null && only.link.hasBacklog();
  }

  @Override
  public LinkCapabilities capabilities() {
    Rail rail = set.scheduler.quickest();
    return rail == null ? LinkCapabilities.PACKETS_ONLY : rail.link.capabilities();
  }

  @Override
  public void close() {
    set.close();
  }

  /** Takes what a header says about our own packets. */
  void acknowledged(Rail rail, int nextExpected, int railBytes, int flags) {
    int bytes = railBytes - (int) rail.acknowledged;
    int packets = nextExpected - log.firstSequence();
    if (bytes < 0 || bytes > rail.sent - rail.acknowledged || packets > log.packets()) {
      throw new MalformedException("an acknowledgement of packets that were not sent");
    }
    peerWantsOneRail = (flags & RailHeader.ONE_RAIL) != 0;
    if (bytes > 0) {
      rail.advance(bytes);
    }
    if (packets > 0) {
      log.remove(packets);
      set.acknowledgedUpTo(nextExpected);
    }
    if (only == null) {
      review();
    }
    if (blocked && (bytes > 0 || packets > 0)) {
      unblock();
    }
  }

  /** Queues a numbered packet about the rails themselves. */
  void post(int kind, long railId) {
    log.add(kind, ResendLog.NO_RAIL, MemorySegment.ofArray(new long[] {railId}), 0, 8, 8);
    resend();
  }

  /** Some packets in the log are on no rail. */
  void resend() {
    resendDue = true;
    review();
    scheduleWrite();
  }

  /** The rails have changed. */
  void review() {
    Rail sole = set.rails.length == 1 && !resendDue ? set.rails[0] : null;
    only = sole != null && mayTake(sole) ? sole : null;
    claimIsStriped &= only == null;
  }

  /** Ends the gate's open claim, since its rail is about to be closed or written to. */
  void finishClaim() {
    if (claimOpen) {
      set.owner.flush();
    }
  }

  /** Has the gate told when a rail may have room again. */
  void awaitWritable() {
    blocked = true;
  }

  void linkWritable() {
    scheduleWrite();
    unblock();
  }

  /** Has each rail with unacknowledged packets ask for an ACK, unless it has. */
  void requestAcks() {
    for (Rail rail : set.rails) {
      if (rail.requested < rail.sent) {
        sendKeepalive(rail);
      }
    }
  }

  void sendKeepalive(Rail rail) {
    rail.keepaliveDue = true;
    scheduleWrite();
  }

  void sendAck(Rail rail) {
    rail.ackDue = true;
    scheduleWrite();
  }

  /** Tells the peer that the gate has ended, if the rail has room. Allocates nothing. */
  void sendEnd(Rail rail) {
    if (claimOpen && rail == current) {
      claimOpen = false;
      rail.link.send(0, true);
    }
    sendHeader(rail, RailHeader.END);
  }

  private @Nullable Rail choose(int minimum) {
    RailScheduler scheduler = set.scheduler;
    claimIsStriped =
        set.rails.length > 1
            && !peerWantsOneRail
            && (minimum > RailScheduler.BULK_PACKET || scheduler.isStriping());
    Rail rail =
        claimIsStriped
            ? scheduler.earliest(PACKET_BYTES, scheduler::isAllowed)
            : scheduler.quickest();
    return rail != null && !resendDue && (mayTake(rail) || isWithinWindow()) ? rail : null;
  }

  /** Whether a packet on this rail can overtake no other. */
  private boolean mayTake(Rail rail) {
    return log.packets() == 0 || (rail == current && firstOnCurrent - log.firstSequence() <= 0);
  }

  private boolean isWithinWindow() {
    return log.bytesSent() < RailHeader.STRIPE_WINDOW;
  }

  private void transmit(Rail rail, int kindAndFlags, int sequence, int length, boolean more) {
    MemorySegment memory = claim.memory();
    long at = claim.offset();
    RailReceiver receiver = set.receiver;
    memory.set(WORD, at, RailHeader.word(sequence, receiver.nextExpected()));
    memory.set(
        WORD,
        at + Long.BYTES,
        RailHeader.word(kindAndFlags | receiver.flags(), (int) rail.received));
    rail.ackDue = false;
    if (RailHeader.kind(kindAndFlags) < RailHeader.ACK) {
      rail.sent += BYTES + length;
      if ((kindAndFlags & ACK_NOW) != 0) {
        rail.requested = rail.sent;
        rail.keepaliveDue = false;
      }
      set.monitor.watch();
    }
    rail.link.send(BYTES + length, more);
  }

  private void sendHeader(Rail rail, int kindAndFlags) {
    if (rail.link.claim(BYTES, claim)) {
      transmit(rail, kindAndFlags, 0, 0, false);
    }
  }

  private void endBatches() {
    for (Rail rail : set.rails) {
      if (rail.batching) {
        rail.batching = false;
        rail.link.send(0, false);
      }
    }
  }

  private void unblock() {
    if (blocked) {
      blocked = false;
      set.gate().writable();
    }
  }

  private void scheduleWrite() {
    if (!writeScheduled) {
      writeScheduled = true;
      set.node.loop().defer(writeOwnPackets);
    }
  }

  private void writeOwnPackets() {
    writeScheduled = false;
    finishClaim();
    Rail quickest = set.scheduler.quickest();
    if (resendDue && quickest != null && resendOn(quickest)) {
      resendDue = false;
      review();
      unblock();
    }
    for (Rail rail : set.rails) {
      if (rail.keepaliveDue) {
        rail.beforeKeepalive();
        sendHeader(rail, RailHeader.KEEPALIVE | ACK_NOW);
      } else if (rail.ackDue) {
        sendHeader(rail, RailHeader.ACK);
      }
    }
  }

  /** Sends the packets that are on no rail. Returns false if the link filled first. */
  private boolean resendOn(Rail rail) {
    if (!log.isComplete()) {
      set.gate().lost("a rail failed while the heap had no room for the packets to send again");
      return false;
    }
    int record = log.first();
    for (int sequence = log.firstSequence(); sequence != log.nextSequence(); sequence++) {
      if (!set.hasRail(log.rail(record))) {
        int length = log.length(record);
        if (!rail.link.claim(BYTES + length, claim)) {
          return false;
        }
        log.copy(record, claim.memory(), claim.offset() + BYTES);
        set.countResend(log.rail(record) != ResendLog.NO_RAIL);
        log.setRail(record, rail.serial);
        if (rail != current) {
          firstOnCurrent = log.nextSequence();
        }
        transmit(rail, log.kind(record) | ACK_NOW, sequence, length, false);
      }
      record = log.after(record);
    }
    return true;
  }
}
