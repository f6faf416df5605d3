package io.nm4j.core.gate;

import io.nm4j.core.collection.IntrusiveList;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.protocol.GateProtocols;
import io.nm4j.core.spi.Completion;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.Request;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Acknowledges the eager messages of one gate, in both directions, and keeps the flushes that wait
 * for an ACK. A rendezvous needs none: its send completes only once it is taken. Owned by the
 * engine.
 */
final class AckTracker {
  private final EventLoop loop;
  private final GateEndpoint gate;
  private final GateProtocols protocols;
  private final IntrusiveList<Flush> flushes = new IntrusiveList<>();
  private long confirmed;
  private boolean requestDue;
  private boolean ackDue;
  private @Nullable Failure ended;

  AckTracker(EventLoop loop, GateEndpoint gate, GateProtocols protocols) {
    this.loop = loop;
    this.gate = gate;
    this.protocols = protocols;
  }

  /** How many sent messages the peer has not acknowledged. */
  long unconfirmed() {
    return protocols.eagerSender.sent() - confirmed;
  }

  void ackReceived(long count) {
    if (count < confirmed || count > protocols.eagerSender.sent()) {
      throw new MalformedException("a receipt for " + count + " messages");
    }
    confirmed = count;
    finishFlushes();
  }

  void ackDue() {
    ackDue |= protocols.eagerReceiver.hasUnacknowledged();
  }

  /** Writes an ACK if one is due. Returns false if the link is full. */
  boolean writeAck() {
    return !ackDue || writeCount(Frame.ACK);
  }

  /** Writes an ACK or a CLOSE, which both carry the count of messages that have arrived. */
  boolean writeCount(int type) {
    if (!protocols.writer.control(type, 0, 0, protocols.eagerReceiver.arrived(), 0)) {
      return false;
    }
    protocols.eagerReceiver.markAcknowledged();
    ackDue = false;
    return true;
  }

  /** Asks for an ACK if a flush waits for one. */
  void writeRequest() {
    requestDue = requestDue && !protocols.writer.control(Frame.FLUSH, 0, 0, 0, 0);
  }

  /** No more ACKs will come. */
  void end(Failure why) {
    ended = why;
    finishFlushes();
  }

  private void finishFlushes() {
    Flush flush;
    while ((flush = flushes.peek()) != null && (flush.target <= confirmed || ended != null)) {
      flush.uncount();
      flush.dequeue();
      Completion completion = flush.completion;
      if (completion != null) {
        completion.finished(flush.target <= confirmed ? null : ended);
      }
    }
  }

  /** A wait until the peer's node holds every send that had completed at its start. */
  final class Flush implements Request {
    private final IntrusiveList.Entry<Flush> entry = new IntrusiveList.Entry<>(this);

    /** Whether it counts against {@code send.limit}. */
    private final AtomicBoolean counted = new AtomicBoolean();

    private volatile @Nullable Completion completion;
    private long target;

    Flush(Completion completion) {
      this.completion = completion;
    }

    @Override
    public void start() {
      Failure refusal = protocols.sends.admit();
      Completion waiting = completion;
      if (refusal == null) {
        counted.set(true);
        loop.execute(this::enqueue);
      } else if (waiting != null) {
        waiting.finished(refusal);
      }
    }

    @Override
    public boolean withdraw() {
      completion = null;
      if (uncount()) {
        loop.execute(this::dequeue);
      }
      return true;
    }

    private boolean uncount() {
      boolean wasCounted = counted.getAndSet(false);
      if (wasCounted) {
        protocols.sends.release();
      }
      return wasCounted;
    }

    private void dequeue() {
      if (entry.isLinked()) {
        entry.unlink();
        loop.operationClosed();
      }
    }

    private void enqueue() {
      if (completion == null) {
        uncount();
        return;
      }
      target = protocols.eagerSender.sent();
      flushes.append(entry);
      loop.operationOpened();
      requestDue = unconfirmed() > 0;
      finishFlushes();
      gate.scheduleWrite();
    }
  }
}
