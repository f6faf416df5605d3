package io.nm4j.core.spi;

/**
 * Something that happened between this node and another. Immutable. A text that is not known is
 * empty.
 *
 * @param peer the other node's id
 * @param address the other end of the link, as its driver writes it
 */
public record GateEvent(Kind kind, String peer, String driver, String address, String reason) {
  /** What happened. */
  public enum Kind {
    CONNECTED,
    LOST,
    REFUSED,
    FALLBACK,
    RAIL_LOST,
    RAIL_RESTORED
  }
}
