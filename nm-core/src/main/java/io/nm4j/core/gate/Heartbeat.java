package io.nm4j.core.gate;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.protocol.GateProtocols;
import io.nm4j.core.setting.Units;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.Frame;
import io.nm4j.core.wire.MalformedException;
import java.time.Duration;

/**
 * Loses a gate whose peer's engine has sent nothing for {@code heartbeat.timeout}, and sends the
 * heartbeats that the peer asks for. Owned by the engine.
 *
 * <p>One PING asks for a PONG in every interval from then on. A PING for each PONG would wait
 * behind this node's own data, so a slow link would look like an unresponsive peer.
 *
 * <p>A peer without {@link Feature#HEARTBEAT} is instead asked, in every interval, for a window
 * that it does not have, which it denies. That question can wait behind data, so a full link that
 * drains counts as an answer too.
 *
 * <p>Silence is counted in checks and not by the clock. A pause of this node, however long, delays
 * one check, and the link is read before the next.
 */
final class Heartbeat {
  private static final int INTERVALS_PER_TIMEOUT = 4;
  private static final int SHORTEST_INTERVAL_MILLIS = 10;

  private final GateEndpoint gate;
  private final GateProtocols protocols;
  private final Duration timeout;
  private final Counter packets;
  private final Timers.Timer check;
  private final Timers.Timer nextPong;
  private long packetsAtLastCheck;
  private long pongInterval = Long.MAX_VALUE;
  private int silentChecks;
  private boolean questionDue;
  private boolean pongDue;

  Heartbeat(GateContext node, GateEndpoint gate, GateProtocols protocols) {
    this.gate = gate;
    this.protocols = protocols;
    timeout = node.heartbeatTimeout();
    packets = gate.counters().counter("packets.received");
    check = node.loop().timers().timer(this::check);
    nextPong = node.loop().timers().timer(this::pong);
  }

  /** Starts to watch the peer of a gate that has just opened. */
  void watch() {
    questionDue = true;
    check.setIn(interval().toNanos());
  }

  void pingReceived(int intervalMillis) {
    if (intervalMillis < SHORTEST_INTERVAL_MILLIS) {
      throw new MalformedException("a request for a heartbeat every " + intervalMillis + " ms");
    }
    pongEvery(Duration.ofMillis(intervalMillis));
  }

  /** Sends a PONG at least this often from now on. */
  void pongEvery(Duration interval) {
    pongInterval = Math.min(pongInterval, interval.toNanos());
    pong();
  }

  /** The link was full, and has room again. */
  void linkDrained() {
    if (!protocols.supports(Feature.HEARTBEAT)) {
      silentChecks = 0;
    }
  }

  /** Writes the frames that are due. Returns false if the link is full. */
  boolean write() {
    pongDue = pongDue && !protocols.writer.control(Frame.PONG, 0, 0, 0, 0);
    questionDue = questionDue && !writeQuestion();
    return !pongDue && !questionDue;
  }

  void stop() {
    questionDue = false;
    pongDue = false;
    check.cancel();
    nextPong.cancel();
  }

  private boolean writeQuestion() {
    return protocols.supports(Feature.HEARTBEAT)
        ? protocols.writer.control(Frame.PING, 0, (int) interval().toMillis(), 0, 0)
        : protocols.rma.imports().askForMissingWindow(protocols.writer);
  }

  private Duration interval() {
    return Duration.ofNanos(timeout.toNanos() / INTERVALS_PER_TIMEOUT);
  }

  private void pong() {
    pongDue = true;
    nextPong.setIn(pongInterval);
    gate.scheduleWrite();
  }

  private void check() {
    silentChecks = packets.get() == packetsAtLastCheck ? silentChecks + 1 : 0;
    packetsAtLastCheck = packets.get();
    // One interval more, since the peer may have run for that long after its last packet.
    if (silentChecks > INTERVALS_PER_TIMEOUT) {
      gate.lose(
          "its engine has not responded for %s, which is the heartbeat.timeout"
              .formatted(Units.formatDuration(timeout)));
      return;
    }
    check.setIn(interval().toNanos());
    if (!protocols.supports(Feature.HEARTBEAT)) {
      questionDue = true;
      gate.scheduleWrite();
    }
  }
}
