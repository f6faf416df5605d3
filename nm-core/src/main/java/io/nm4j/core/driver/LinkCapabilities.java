package io.nm4j.core.driver;

import org.jspecify.annotations.Nullable;

/**
 * What a connected {@link Link} can do. The engine chooses protocols from this, never from a
 * driver's name. Immutable, but {@code rdma} and {@code sharing} are owned by the engine.
 *
 * @param packetBytes the largest minimum that {@link Link#claim} accepts, at least {@link
 *     Link#PACKET_BYTES}
 * @param turnBytes how much one stream may write before the next has its turn; the link is flushed
 *     after each round of turns, so a link whose flush is costly states more than {@link
 *     #TURN_BYTES}
 * @param cheapPackets whether a packet costs almost nothing, and an open claim holds no memory that
 *     another link could use; the engine then claims ahead of need, and sends ACKs and credits
 *     without waiting for data to share their packet
 * @param rdma one-sided access to the peer's memory, or null
 * @param sharing memory mapping between the two processes, or null
 */
public record LinkCapabilities(
    int packetBytes,
    int turnBytes,
    boolean cheapPackets,
    @Nullable Rdma rdma,
    @Nullable MemorySharing sharing) {
  /** A turn that is short enough for streams not to notice each other. */
  public static final int TURN_BYTES = 64 * 1024;

  /** A link that only carries packets. */
  public static final LinkCapabilities PACKETS_ONLY =
      new LinkCapabilities(Link.PACKET_BYTES, false, null, null);

  /** For a link with turns of {@link #TURN_BYTES}. */
  public LinkCapabilities(
      int packetBytes, boolean cheapPackets, @Nullable Rdma rdma, @Nullable MemorySharing sharing) {
    this(packetBytes, TURN_BYTES, cheapPackets, rdma, sharing);
  }
}
