package io.nm4j.status;

import io.nm4j.core.spi.JobStatus;
import io.nm4j.core.spi.RailStatus;
import io.nm4j.udconnect.query.NodeInfo;
import java.util.List;
import java.util.Map;

/**
 * The state of a node, as {@code stat} shows it. Immutable.
 *
 * @param watchedNanos the time from the first sample to the last
 * @param stalledGates how many have a stall, of those that the query matched, listed or not
 * @param matchedGates how many the query matched, listed or not
 * @param receives the receives that take from any gate
 */
@SuppressWarnings("exports") // The tool reads the driver's modules itself.
public record Status(
    long pid,
    long watchedNanos,
    Map<String, String> unusedDrivers,
    Map<String, Long> counters,
    List<Port> ports,
    int matchedGates,
    int stalledGates,
    List<Gate> gates,
    Some<Receive> receives,
    JobStatus job) {
  /** Of a node that is no rank. */
  public Status(
      long pid,
      long watchedNanos,
      Map<String, String> unusedDrivers,
      Map<String, Long> counters,
      List<Port> ports,
      int matchedGates,
      int stalledGates,
      List<Gate> gates,
      Some<Receive> receives) {
    this(
        pid,
        watchedNanos,
        unusedDrivers,
        counters,
        ports,
        matchedGates,
        stalledGates,
        gates,
        receives,
        JobStatus.NONE);
  }

  /** The first few of a list, and how long the whole is. */
  public record Some<T>(List<T> first, int total) {
    static final int MOST = 16;

    static <T> Some<T> of(List<T> all) {
      return new Some<>(List.copyOf(all.subList(0, Math.min(all.size(), MOST))), all.size());
    }
  }

  /** An RDMA port, and its device's counters. */
  public record Port(NodeInfo info, Map<String, Long> counters) {
    /** As {@code ib.device} spells it. */
    public String name() {
      return info.device() + ":" + info.port();
    }
  }

  /**
   * One gate.
   *
   * @param ended why the gate has ended, or empty
   * @param sentLately the messages sent between the first sample and the last
   */
  public record Gate(
      String peer,
      String driver,
      String ended,
      Map<String, String> unusedDrivers,
      Map<String, Long> counters,
      long sentLately,
      long receivedLately,
      Some<Stall> stalls,
      Some<Receive> receives,
      List<RailStatus> rails) {}

  /** Whose tag it is. The order is the code on the wire. */
  public enum Space {
    USER,
    CONNECTION,
    WORLD,
    INTERNAL
  }

  /**
   * A tag that was waiting each time that the node sampled.
   *
   * @param count the sends or the messages that wait
   * @param bytes as in {@link io.nm4j.core.spi.PendingWait.Kind}
   */
  public record Stall(Reason reason, Space space, long tag, long count, long bytes) {}

  /** Why a tag is stalled. The order is the code on the wire. */
  public enum Reason {
    /** The peer has not delivered what it was sent. */
    CREDIT,
    /** The peer has not asked for a message that is on offer. */
    RENDEZVOUS,
    /** The link is not up, or the peer's engine is not reading it. */
    LINK,
    /** Messages are here, and nothing is subscribed to them. */
    NO_RECEIVE,
    /** Messages are here, and their subscriber has no demand. */
    NO_DEMAND,
    /** Sends wait behind a publisher that holds the tag and has no element. */
    PUBLISHER;

    /** Whether the peer must act, and not the node itself. */
    public boolean isOnPeer() {
      return this == CREDIT || this == RENDEZVOUS || this == LINK;
    }
  }

  /** The receives of one pattern that have demand, or those that have none. */
  public record Receive(Space space, long tag, long mask, boolean demand, long count) {}
}
