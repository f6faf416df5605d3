package io.nm4j.core.gate;

import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.NodeId;
import java.util.ArrayList;
import java.util.List;

/**
 * The exchange that closes a gate. Each side sends one CLOSE with the count of messages that
 * reached it. The side that began keeps the link until the other's CLOSE has come and all its own
 * messages are acknowledged. Owned by the engine.
 */
final class CloseHandshake {
  /** How long to wait for the peer's CLOSE when no message depends on it. */
  private static final long SHORT_TIMEOUT = 1_000_000_000;

  private final AckTracker acks;
  private final Timers.Timer deadline;
  private final long timeout;
  private final EngineExecutor loop;
  private final List<Runnable> heldCloses = new ArrayList<>(0);
  private int holds;
  private boolean sent;
  private boolean received;
  private boolean beganHere;

  CloseHandshake(GateContext node, NodeId peer, AckTracker acks, Runnable onTimeout) {
    this.acks = acks;
    loop = node.loop();
    deadline = node.loop().timers().timer(onTimeout);
    // A little short, so that close() returns within peer.timeout.
    long full = node.peerTimeout().toNanos() / 10 * 9;
    // No user's message depends on ping or stat, so a suspended one must not hold a node open.
    timeout = peer.isStatusClient() ? Math.min(full, SHORT_TIMEOUT) : full;
  }

  /** Keeps this side from beginning until the result is run, once. */
  Runnable hold() {
    holds++;
    return () -> {
      if (--holds == 0) {
        heldCloses.forEach(loop::defer);
        heldCloses.clear();
      }
    };
  }

  boolean isHeld() {
    return holds > 0;
  }

  /** Runs a close when the holds have ended. The wait counts against the deadline. */
  void afterHolds(Runnable close) {
    heldCloses.add(close);
    if (!deadline.isSet()) {
      deadline.setIn(timeout);
    }
  }

  void begin(boolean here) {
    beganHere = here;
    if (!deadline.isSet()) {
      deadline.setIn(timeout);
    }
  }

  boolean beganHere() {
    return beganHere;
  }

  void closeReceived(long count) {
    acks.ackReceived(count);
    received = true;
  }

  /** Writes this side's CLOSE if it is due. Returns whether the link may be closed. */
  boolean advance() {
    if (!sent && acks.writeCount(Frame.CLOSE)) {
      sent = true;
      if (acks.unconfirmed() == 0 && SHORT_TIMEOUT < timeout) {
        deadline.setIn(SHORT_TIMEOUT);
      }
    }
    return sent && received && (!beganHere || acks.unconfirmed() == 0);
  }

  void end() {
    deadline.cancel();
  }
}
