package io.nm4j;

import io.nm4j.core.spi.GateEvent;

/**
 * Something that happened between a node and a peer: see {@link Node#events}. Immutable. A text
 * that is not known is empty.
 */
public final class NodeEvent {
  /** What happened. Later releases may add kinds, so give a {@code switch} a default. */
  public enum Kind {
    /** A gate has its link, whichever node dialled. */
    CONNECTED,
    /** A peer died, was cut off, or could not be reached. An orderly close is no event. */
    LOST,
    /** One of the two nodes turned the other away, as for a wrong token or secret, or a limit. */
    REFUSED,
    /** A better driver that both nodes run did not connect, or a gate has lost its rails on it. */
    FALLBACK,
    /** One {@link Rail} of a gate has failed, and the gate goes on with nothing lost. */
    RAIL_LOST,
    /** The path of a lost rail has a rail again. */
    RAIL_RESTORED
  }

  private final GateEvent event;
  private final long missed;

  NodeEvent(GateEvent event, long missed) {
    this.event = event;
    this.missed = missed;
  }

  /** What happened. */
  public Kind kind() {
    return switch (event.kind()) {
      case CONNECTED -> Kind.CONNECTED;
      case LOST -> Kind.LOST;
      case REFUSED -> Kind.REFUSED;
      case FALLBACK -> Kind.FALLBACK;
      case RAIL_LOST -> Kind.RAIL_LOST;
      case RAIL_RESTORED -> Kind.RAIL_RESTORED;
    };
  }

  /** The peer's id, as logs and {@code nm4j stat} print it. A refused peer has not proven it. */
  public String peer() {
    return event.peer();
  }

  /** The driver of the link, such as {@code tcp}. */
  public String driver() {
    return event.driver();
  }

  /** The other end of the link, such as {@code 192.0.2.7:41822}. Its form depends on the driver. */
  public String remoteAddress() {
    return event.address();
  }

  /** Why it happened, for a person to read. */
  public String reason() {
    return event.reason();
  }

  /** How many events just before this one were dropped because the subscriber had no demand. */
  public long missed() {
    return missed;
  }

  @Override
  public String toString() {
    return "%s[peer=%s, driver=%s, remoteAddress=%s, reason=%s, missed=%d]"
        .formatted(kind(), peer(), driver(), remoteAddress(), reason(), missed);
  }
}
