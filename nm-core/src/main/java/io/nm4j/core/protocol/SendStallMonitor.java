package io.nm4j.core.protocol;

import io.nm4j.core.log.Log;
import io.nm4j.core.time.Timers;

/** Warns of a gate's sends that wait in a way that is often a mistake. Owned by the engine. */
final class SendStallMonitor {
  private static final Log UNRECEIVED = Log.warning();
  private static final Log BEHIND_PUBLISHER = Log.warning();
  private static final long INTERVAL = 5_000_000_000L;

  /** The first check comes at any time within an interval, so the third is after 10 s. */
  private static final int CHECKS_BEFORE_WARNING = 3;

  private final GateProtocols gate;
  private final Timers.Timer timer;

  SendStallMonitor(GateProtocols gate) {
    this.gate = gate;
    timer = gate.node.loop().timers().timer(this::check);
  }

  /** An offer has been made, or a send has queued behind another. */
  void watch() {
    if (!timer.isSet()) {
      timer.setIn(INTERVAL);
    }
  }

  void stop() {
    timer.cancel();
  }

  private void check() {
    for (SendStream stream : gate.sends.streams()) {
      RendezvousOffer offer = stream.offers.peek();
      if (offer != null) {
        watch();
        if (!offer.pulled && ++offer.stallChecks == CHECKS_BEFORE_WARNING) {
          UNRECEIVED.log(
              "{}: a message of {} bytes on tag {} has waited over 10 s for its receiver. {}",
              gate.owner,
              offer.payload.length(),
              stream.tag,
              offer.spare
                  ? "The receiver has no room for unread messages"
                  : "A send over 16 KiB completes only once it is received, so subscribe to the"
                      + " receive before waiting for the send");
        }
      }
      if (stream.sends.size() > 1) {
        watch();
        if (stream.isBehindIdlePublisher()
            && stream.sends.peek() instanceof PublisherSend<?> holder
            && ++holder.idleChecks == CHECKS_BEFORE_WARNING) {
          BEHIND_PUBLISHER.log(
              "{}: {} sends on tag {} have waited over 10 s behind a publisher that is idle. A send"
                  + " of a publisher holds its tag until it ends; use sendEach, or another tag",
              gate.owner,
              stream.sends.size() - 1,
              stream.tag);
        }
      }
    }
  }
}
