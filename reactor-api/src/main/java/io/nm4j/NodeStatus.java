package io.nm4j;

import io.nm4j.status.Status;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What {@code nm4j stat} prints of a node: see {@link Node#status}. Immutable, with all its parts.
 * The node was sampled several times, and a stall is a wait that was there each time.
 */
public final class NodeStatus {
  /**
   * A tag whose sends or messages waited at every sample.
   *
   * @param space whose tag it is: {@code user}, {@code connection}, {@code world} or {@code
   *     internal}
   * @param tag the tag, or a connection's number
   * @param reason what it waits for, such as {@code credit} or {@code no_receive}; the manual lists
   *     them, and later releases may add some
   * @param waitsOnPeer whether the peer must act, and not this node
   * @param count the sends or the messages that wait
   * @param bytes the size of what waits
   */
  public record Stall(
      String space, long tag, String reason, boolean waitsOnPeer, long count, long bytes) {}

  /**
   * Subscribed receives that are alike.
   *
   * @param space as in {@link Stall}
   * @param tag what a message's tag must equal in the bits of the mask
   * @param mask the bits that are compared
   * @param hasDemand whether they would take a message now
   * @param count how many there are
   */
  public record Receive(String space, long tag, long mask, boolean hasDemand, long count) {}

  /** One gate. Immutable. */
  public static final class GateStatus {
    private final Status.Gate gate;

    private GateStatus(Status.Gate gate) {
      this.gate = gate;
    }

    /** The peer's id, as in {@link NodeEvent#peer}. */
    public String peer() {
      return gate.peer();
    }

    /** As {@link Gate#driver}. */
    public String driver() {
      return gate.driver();
    }

    /** Why the gate has ended; empty if it has not. */
    public String endReason() {
      return gate.ended();
    }

    /** As {@link Gate#unusedDrivers}. */
    public Map<String, String> unusedDrivers() {
      return Collections.unmodifiableMap(gate.unusedDrivers());
    }

    /** As {@link Gate#rails}. */
    public List<Rail> rails() {
      return gate.rails().stream().map(Rail::new).toList();
    }

    /** As {@link Gate#counters}. */
    public Map<String, Long> counters() {
      return Collections.unmodifiableMap(gate.counters());
    }

    /** The messages sent during {@link NodeStatus#sampledFor}. */
    public long messagesSent() {
      return gate.sentLately();
    }

    /** The messages received during {@link NodeStatus#sampledFor}. */
    public long messagesReceived() {
      return gate.receivedLately();
    }

    /** How many tags are stalled, listed or not. */
    public int stallCount() {
      return gate.stalls().total();
    }

    /** The 16 stalled tags with the most bytes, at most. */
    public List<Stall> stalls() {
      return gate.stalls().first().stream().map(NodeStatus::stall).toList();
    }

    /** The receives from this gate alone: the 16 with the lowest tags, at most. */
    public List<Receive> receives() {
      return gate.receives().first().stream().map(NodeStatus::receive).toList();
    }

    @Override
    public String toString() {
      return "node %s over %s, stalls %s".formatted(peer(), driver(), stalls());
    }
  }

  private final Status status;

  NodeStatus(Status status) {
    this.status = status;
  }

  /** The time from the first sample to the last. */
  public Duration sampledFor() {
    return Duration.ofNanos(status.watchedNanos());
  }

  /** As {@link Node#unusedDrivers}. */
  public Map<String, String> unusedDrivers() {
    return Collections.unmodifiableMap(status.unusedDrivers());
  }

  /** As {@link Node#counters}. */
  public Map<String, Long> counters() {
    return Collections.unmodifiableMap(status.counters());
  }

  /** The device's own counters for each RDMA port in use, by the port's name. */
  public Map<String, Map<String, Long>> portCounters() {
    Map<String, Map<String, Long>> ports = new LinkedHashMap<>();
    for (Status.Port port : status.ports()) {
      ports.put(port.name(), Collections.unmodifiableMap(port.counters()));
    }
    return Collections.unmodifiableMap(ports);
  }

  /** How many gates the node has, listed or not. */
  public int gateCount() {
    return status.matchedGates();
  }

  /** How many gates have a stall, listed or not. */
  public int stalledGateCount() {
    return status.stalledGates();
  }

  /** At most 1,000 gates: the stalled ones first, and then the busiest. */
  public List<GateStatus> gates() {
    return status.gates().stream().map(GateStatus::new).toList();
  }

  /** The receives from any gate: the 16 with the lowest tags, at most. */
  public List<Receive> receives() {
    return status.receives().first().stream().map(NodeStatus::receive).toList();
  }

  @Override
  public String toString() {
    return "%d gates, %d stalled: %s".formatted(gateCount(), stalledGateCount(), gates());
  }

  private static Stall stall(Status.Stall stall) {
    return new Stall(
        name(stall.space()),
        stall.tag(),
        name(stall.reason()),
        stall.reason().isOnPeer(),
        stall.count(),
        stall.bytes());
  }

  private static Receive receive(Status.Receive receive) {
    return new Receive(
        name(receive.space()), receive.tag(), receive.mask(), receive.demand(), receive.count());
  }

  private static String name(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
