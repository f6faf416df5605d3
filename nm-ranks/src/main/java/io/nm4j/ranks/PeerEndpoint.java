package io.nm4j.ranks;

import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.ReceiveHandler;
import io.nm4j.core.spi.ReceiveRequest;
import io.nm4j.core.spi.UnexpectedQueue;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Another rank of a communicator, and the one engine receive that demultiplexes its envelopes by
 * sequence number. Unless a collective waits it takes only a few, so flow control stops a rank that
 * runs ahead. Owned by the engine.
 */
final class PeerEndpoint implements ReceiveHandler {
  static final long UNEXPECTED_LIMIT =
      Math.min(64, Math.max(1, Runtime.getRuntime().maxMemory() >> 22)) << 20;
  private static final int UNEXPECTED_OVERHEAD = 128;

  /** Demand that never runs out spares the engine a search for each envelope. */
  private static final int STEADY_DEMAND = 2;

  final int rank;
  final Endpoint gate;
  final ReceiveRequest receive;
  private final Communicator comm;
  private final Long2ObjectHashMap<ReceiveTransfer> postedReceives = new Long2ObjectHashMap<>();

  /** Envelopes that arrived before their receive was posted, by sequence number. */
  private final Long2ObjectHashMap<UnexpectedQueue> unexpected = new Long2ObjectHashMap<>();

  private long unexpectedBytes;
  private int demand;
  private @Nullable Failure endReason;

  PeerEndpoint(Communicator comm, int rank, Endpoint gate) {
    receive = gate.select(comm.space(), Envelope.TAG, -1).newReceive(null, this);
    this.comm = comm;
    this.rank = rank;
    this.gate = gate;
  }

  void post(long sequence, ReceiveTransfer posted) {
    UnexpectedQueue queued = unexpected.isEmpty() ? null : unexpected.get(sequence);
    if (queued != null) {
      byte[] envelope = queued.remove();
      unexpectedBytes -= envelope.length + UNEXPECTED_OVERHEAD;
      if (queued.size() == 0) {
        unexpected.remove(sequence);
      }
      posted.onEnvelope(MemorySegment.ofArray(envelope), 0, envelope.length);
    } else if (endReason != null) {
      posted.end(endReason);
    } else {
      ReceiveTransfer last = postedReceives.get(sequence);
      if (last == null) {
        postedReceives.put(sequence, posted);
      } else {
        while (last.next != null) {
          last = last.next;
        }
        last.next = posted;
      }
      replenishDemand();
    }
  }

  /** Drops what is left of a collective that has failed. */
  void discard(long sequence) {
    postedReceives.remove(sequence);
    UnexpectedQueue queued = unexpected.remove(sequence);
    if (queued != null) {
      unexpectedBytes -= queued.bytes() + (long) queued.size() * UNEXPECTED_OVERHEAD;
    }
    if (unexpected.isEmpty()) {
      replenishDemand(); // More of its envelopes may be queued in the engine.
    }
  }

  @Override
  public boolean take(IncomingMessage message) {
    demand--;
    if (!Envelope.hasFullHeader(message.memory(), message.offset(), message.length())) {
      receive.fail(Failure.lost("rank " + rank + " sent a malformed envelope"));
      return true;
    }
    long sequence = Envelope.sequence(message.memory(), message.offset());
    ReceiveTransfer posted = postedReceives.remove(sequence);
    if (posted != null) {
      if (posted.next != null) {
        postedReceives.put(sequence, posted.next);
      }
      posted.onEnvelope(message.memory(), message.offset(), message.length());
    } else if (comm.shouldKeepUnexpected(
        sequence, Envelope.signature(message.memory(), message.offset()), rank)) {
      queueUnexpected(sequence, message);
    } else if (!Envelope.hasInlinePayload(message.memory(), message.offset())) {
      comm.job.watchdog.scheduleDropObsolete();
    }
    if (!postedReceives.isEmpty() || unexpected.isEmpty()) {
      replenishDemand();
    }
    return true;
  }

  @Override
  public void end(Failure why) {
    endReason = why;
    List<ReceiveTransfer> lost = List.copyOf(postedReceives.values());
    postedReceives.clear();
    lost.forEach(posted -> posted.end(why));
  }

  @Override
  public boolean keepsBytes() {
    return false;
  }

  // Each collective counts as an open operation itself. This receive outlives them, and must not
  // stop a blocking thread from driving the engine between them.
  @Override
  public boolean isInternal() {
    return true;
  }

  @Override
  public boolean runsOnAnyThread() {
    return true;
  }

  private void replenishDemand() {
    if (demand < STEADY_DEMAND) {
      receive.addDemand(STEADY_DEMAND - demand);
      demand = STEADY_DEMAND;
    }
  }

  private void queueUnexpected(long sequence, IncomingMessage envelope) {
    unexpected.computeIfAbsent(sequence, _ -> new UnexpectedQueue()).add(envelope);
    unexpectedBytes += envelope.length() + UNEXPECTED_OVERHEAD;
    if (unexpectedBytes > UNEXPECTED_LIMIT) {
      receive.fail(
          Failure.limit(
              ("rank %d has sent more than %d MiB for collectives that this rank has not started,"
                      + " ahead of one that it has; subscribe to them in the same order")
                  .formatted(rank, UNEXPECTED_LIMIT >> 20)));
    }
  }
}
