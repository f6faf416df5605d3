package io.nm4j.ranks;

import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.ranks.schedule.Destination;
import io.nm4j.ranks.schedule.MalformedPartsException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The wait for an envelope, and then for its payload if that is long. Owned by the engine. */
final class ReceiveTransfer implements Transfer, ReceiveHandler {
  /** The next wait for an envelope of the same call from the same peer. */
  @Nullable ReceiveTransfer next;

  private final ScheduleRunner runner;
  private final PeerEndpoint peer;
  private final @Nullable Destination destination;
  private final int part;
  private MemorySegment into;
  private @Nullable ReceiveRequest payload;
  private boolean matched;
  private boolean received;

  /** It goes to {@code into}, unless a destination is given. */
  ReceiveTransfer(
      ScheduleRunner runner,
      PeerEndpoint peer,
      MemorySegment into,
      @Nullable Destination destination,
      int part) {
    this.runner = runner;
    this.peer = peer;
    this.into = into;
    this.destination = destination;
    this.part = part;
  }

  @Override
  public void start() {
    peer.post(runner.sequence, this);
  }

  /** The memory is valid only during the call. */
  void onEnvelope(MemorySegment memory, long offset, long length) {
    long peerSignature = Envelope.signature(memory, offset);
    if (peerSignature != runner.signature) {
      runner.fail(
          runner.comm.mismatch(runner.sequence, runner.signature, peer.rank, peerSignature));
      return;
    }
    boolean inline = Envelope.hasInlinePayload(memory, offset);
    long bytes = inline ? length - Envelope.HEADER_BYTES : Envelope.announcedLength(memory, offset);
    try {
      if (bytes < 0) {
        throw new MalformedPartsException(peer.rank, "it announces " + bytes + " bytes");
      }
      into = destination == null ? into : destination.place(part, bytes);
      requireLength(bytes);
      synchronized (runner) {
        if (runner.isCancelled()) {
          return;
        } else if (inline) {
          MemorySegment.copy(memory, offset + Envelope.HEADER_BYTES, into, 0, bytes);
        } else {
          payload =
              peer.gate.select(runner.comm.space(), runner.sequence, -1).newReceive(into, this);
        }
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      runner.failOnException(e);
      return;
    }
    if (payload == null) {
      complete(bytes);
    } else {
      payload.addDemand(1);
      payload.start();
    }
  }

  @Override
  public boolean take(IncomingMessage message) {
    if (payload == null || !payload.settle()) {
      return false;
    }
    matched = true;
    // Deferred, so that the transfer is settled before the next step computes.
    long length = message.length();
    runner.comm.loop.defer(() -> complete(length));
    return true;
  }

  @Override
  public void end(Failure why) {
    if (why.kind() == Failure.Kind.TOO_SMALL) {
      var tooLong =
          new MalformedPartsException(peer.rank, "it is longer than its envelope announced");
      runner.comm.loop.defer(() -> runner.failOnException(tooLong));
    } else {
      runner.failOnPeer(peer, why);
    }
  }

  @Override
  public boolean isInternal() {
    return true;
  }

  @Override
  public boolean runsOnAnyThread() {
    return true;
  }

  @Override
  public boolean isSend() {
    return false;
  }

  @Override
  public int awaitedRank() {
    return received ? NOBODY : peer.rank;
  }

  @Override
  public boolean needsPeer() {
    long tag = payload == null ? Envelope.TAG : runner.sequence;
    return !matched && !peer.gate.hasQueued(runner.comm.space(), tag);
  }

  @Override
  public void withdraw() {
    if (payload != null) {
      payload.withdraw();
    }
  }

  private void complete(long bytes) {
    try {
      requireLength(bytes);
    } catch (MalformedPartsException e) {
      runner.failOnException(e);
      return;
    }
    received = true;
    runner.transferComplete();
  }

  private void requireLength(long bytes) {
    if (bytes != into.byteSize()) {
      throw new MalformedPartsException(peer.rank, bytes, into.byteSize());
    }
  }
}
