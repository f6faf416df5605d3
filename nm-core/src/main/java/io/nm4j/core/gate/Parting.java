package io.nm4j.core.gate;

import io.nm4j.core.receive.Inbox;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wire.PacketWriter;

/**
 * The exchange that closes a gate. Each side sends one CLOSE with the count of messages that
 * reached it. The side that began keeps the link until the other's CLOSE has come and all its own
 * messages are confirmed. Owned by the engine.
 */
final class Parting {
  /** How long to wait for a goodbye when no message depends on it. */
  private static final long COURTESY = 1_000_000_000;

  private final Inbox inbox;
  private final Receipts receipts;
  private final Timers.Timer deadline;
  private final long timeout;
  private boolean sent;
  private boolean heard;
  private boolean beganHere;

  Parting(GateContext node, NodeId peer, Inbox inbox, Receipts receipts, Runnable onTimeout) {
    this.inbox = inbox;
    this.receipts = receipts;
    deadline = node.loop().timers().timer(onTimeout);
    // A little short, so that a caller of close hears within peer.timeout.
    long patience = node.peerTimeout().toNanos() / 10 * 9;
    // No user's message depends on a probe, so one that is suspended must not hold a node open.
    timeout = peer.isProbe() ? Math.min(patience, COURTESY) : patience;
  }

  void begin(boolean here) {
    beganHere = here;
    deadline.setIn(timeout);
  }

  boolean beganHere() {
    return beganHere;
  }

  /** The peer's CLOSE has come. */
  void heard(long count) {
    receipts.confirm(count);
    heard = true;
    inbox.acknowledge();
  }

  /** Writes our CLOSE if it is due, and returns whether the link may go. */
  boolean advance(PacketWriter writer) {
    if (!sent && writer.control(Frame.CLOSE, 0, 0, inbox.announceCount(), 0)) {
      sent = true;
      if (receipts.missing() == 0 && COURTESY < timeout) {
        deadline.setIn(COURTESY);
      }
    }
    return sent && heard && (!beganHere || receipts.missing() == 0);
  }

  void end() {
    deadline.cancel();
  }
}
