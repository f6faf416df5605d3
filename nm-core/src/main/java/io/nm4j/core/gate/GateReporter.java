package io.nm4j.core.gate;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.spi.ConnectFailure;
import io.nm4j.core.spi.GateEvent.Kind;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.core.wire.NodeId;
import org.jspecify.annotations.Nullable;

/** Turns the steps of one gate's life into its node's events. Owned by the engine. */
final class GateReporter {
  private final GateEvents events;
  private final NodeId peer;

  /** Whether the gate leads to the node itself, or to ping or stat, which are not peers. */
  private final boolean silent;

  private String driver = "";
  private String address = "";

  GateReporter(GateContext node, NodeId peer) {
    events = node.events();
    this.peer = peer;
    silent = peer.isStatusClient() || peer.equals(node.id());
  }

  /** The attempt is null if only the peer dialled. */
  void connected(String driver, String address, Connector.@Nullable Attempt attempt) {
    this.driver = driver;
    this.address = address;
    publish(Kind.CONNECTED, "");
    String fallback = attempt == null ? "" : attempt.fallbackReason(driver);
    if (!fallback.isEmpty()) {
      publish(Kind.FALLBACK, fallback);
    }
  }

  /** The attempt is null unless the gate was still dialling. */
  void lost(String reason, @Nullable ConnectFailure detail, Connector.@Nullable Attempt attempt) {
    if (attempt != null) {
      address = attempt.remoteAddress();
    }
    publish(detail != null && detail.isRefusal() ? Kind.REFUSED : Kind.LOST, reason);
  }

  /** Small messages now take this rail. The fallback is empty if its driver is a better one. */
  void moved(RailStatus rail, String fallback) {
    driver = rail.driver();
    address = rail.remoteAddress();
    if (!fallback.isEmpty()) {
      publish(Kind.FALLBACK, fallback);
    }
  }

  void railLost(RailStatus rail, String reason) {
    events.publish(Kind.RAIL_LOST, peer.toString(), rail.driver(), rail.remoteAddress(), reason);
  }

  void railRestored(RailStatus rail) {
    events.publish(Kind.RAIL_RESTORED, peer.toString(), rail.driver(), rail.remoteAddress(), "");
  }

  /** Describes the link of an open gate that has that one for life. Any thread. */
  RailStatus onlyRail(Counters counters) {
    long sent = counters.counter("bytes.sent").get();
    long received = counters.counter("bytes.received").get();
    return new RailStatus(driver, "", address, RailStatus.State.ACTIVE, sent, received, 0);
  }

  void closed(String reason) {
    if (!silent) {
      events.closed(peer, driver, address, reason);
    }
  }

  private void publish(Kind kind, String reason) {
    if (!silent) {
      events.publish(kind, peer.toString(), driver, address, reason);
    }
  }
}
