package io.nm4j.ibverbs;

import io.nm4j.verbs.QueuePair;

/**
 * One connection's flow control of receive buffers, in both directions. Owned by the engine.
 *
 * <p>A receiver grants a limit: the count of packets, since the connection began, that its peer may
 * send. The limit travels as the immediate value of a packet, or of a SEND of no bytes. Each end's
 * first packet carries one. A peer that never sends one knows no credits, so it is not waited for
 * and gets no SEND of no bytes.
 */
final class PacketCredits {
  private final ReceiveShares shares;
  private final QueuePair queuePair;
  private boolean peerGrants;

  // The sender's half. All counts wrap around.
  private int sent;
  private int sendLimit;

  // The receiver's half.
  private int received;
  private int granted;
  private int renewAt;

  /** The last period of {@link ReceiveShares} in which it was counted as sending. */
  private int period;

  PacketCredits(ReceiveShares shares, QueuePair queuePair) {
    this.shares = shares;
    this.queuePair = queuePair;
  }

  boolean maySend() {
    return sendLimit - sent > 0 || !peerGrants;
  }

  void packetSent() {
    sent++;
  }

  void limitReceived(int limit) {
    peerGrants = true;
    sendLimit = limit;
  }

  /** Returns whether the peer must get a new limit even if no packet goes to it. */
  boolean packetReceived() {
    received++;
    return isGrantOwed();
  }

  boolean isGrantOwed() {
    return isGrantDue() && peerGrants;
  }

  /** Whether the peer has used half of its window. */
  boolean isGrantDue() {
    return received - renewAt >= 0;
  }

  /** Returns the limit to send. One that was granted is never taken back. */
  int grant() {
    period = shares.countSender(period);
    int window = shares.window(queuePair);
    granted += Math.max(0, received + window - granted);
    renewAt = granted - window / 2;
    return granted;
  }
}
