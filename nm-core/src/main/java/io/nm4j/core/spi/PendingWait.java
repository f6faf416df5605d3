package io.nm4j.core.spi;

/**
 * What one tag is waiting for at one instant.
 *
 * @param mask the bits of the tag that count: all of them, but for a receive with a pattern
 * @param count the sends, messages or receives that wait
 * @param bytes what the {@link Kind} says, or 0
 */
public record PendingWait(Kind kind, int space, long tag, long mask, long count, long bytes) {
  /** Why it waits. */
  public enum Kind {
    /** Sends have no credit. The bytes are the credit that the tag has spent. */
    CREDIT,
    /** A send is on offer, and the receiver has not asked for it. The bytes are its length. */
    RENDEZVOUS,
    /** Sends wait for their turn on the link. */
    LINK,
    /** Sends wait behind a publisher that holds their tag and has no element. */
    PUBLISHER,
    /** Messages have arrived, or are on offer, and nobody takes them. The bytes are theirs. */
    UNWANTED,
    /** A receive has demand, and no message. */
    MESSAGE,
    /** A receive has no demand. */
    DEMAND
  }
}
