package io.nm4j.core.gate;

import io.nm4j.core.counter.Counter;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.log.Log;
import io.nm4j.core.log.Trace;
import io.nm4j.core.spi.GateEvent;
import io.nm4j.core.spi.GateEvent.Kind;
import io.nm4j.core.wire.NodeId;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Counts, logs and traces a node's events, and passes them to its listener. Owned by the engine.
 */
public final class GateEvents {
  /** Each kind of each node has its own rate limit, so that a flood of one hides no other. */
  private record Outputs(String name, Counter count, Log log) {}

  private final NodeId node;
  private final Map<Kind, Outputs> outputs = new EnumMap<>(Kind.class);
  private Consumer<GateEvent> listener = _ -> {};

  public GateEvents(NodeId node, Counters counters) {
    this.node = node;
    for (Kind kind : Kind.values()) {
      // ping and stat print their own errors.
      boolean quiet = kind == Kind.CONNECTED || node.isStatusClient();
      String name = kind.name().toLowerCase(Locale.ROOT).replace('_', '.');
      Counter count = counters.counter("events.".concat(name));
      Log log = quiet ? Log.debug() : kind == Kind.RAIL_RESTORED ? Log.info() : Log.warning();
      outputs.put(kind, new Outputs(name.replace('.', ' '), count, log));
    }
  }

  /** Sets the listener, which must not run a user's code. Only before the loop is driven. */
  public void listen(Consumer<GateEvent> listener) {
    this.listener = listener;
  }

  public void publish(Kind kind, String peer, String driver, String address, String reason) {
    Outputs output = Objects.requireNonNull(outputs.get(kind));
    output.count.increment();
    if (output.log.isEnabled()) {
      output.log.log(
          "node {}: {}: {}{}{}{}",
          node,
          output.name,
          peer.isEmpty() ? "a peer" : "node " + peer,
          address.isEmpty() ? "" : " at " + address,
          driver.isEmpty() ? "" : " over " + driver,
          reason.isEmpty() ? "" : ": " + reason);
    }
    Trace.gate(node, output.name, peer, driver, address, reason);
    listener.accept(new GateEvent(kind, peer, driver, address, reason));
  }

  /** An orderly close concerns no operator, so only JFR records it. */
  void closed(NodeId peer, String driver, String address, String reason) {
    Trace.gate(node, "closed", peer, driver, address, reason);
  }
}
