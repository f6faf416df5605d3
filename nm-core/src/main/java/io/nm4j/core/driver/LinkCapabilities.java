package io.nm4j.core.driver;

import org.jspecify.annotations.Nullable;

/**
 * What a connected {@link Link} can do. The engine chooses protocols from this, never from a
 * driver's name. Immutable, but {@code rdma} and {@code sharing} are owned by the engine.
 *
 * @param packetBytes the largest minimum that {@link Link#claim} accepts, at least {@link
 *     Link#PACKET_BYTES}
 * @param cheapPackets whether a packet costs almost nothing, and an open claim holds no memory that
 *     another link could use; the engine then claims ahead of need, and sends ACKs and credits
 *     without waiting for data to share their packet
 * @param rdma one-sided access to the peer's memory, or null
 * @param sharing memory mapping between the two processes, or null
 */
public record LinkCapabilities(
    int packetBytes, boolean cheapPackets, @Nullable Rdma rdma, @Nullable Sharing sharing) {
  /** A link that only carries packets. */
  public static final LinkCapabilities PACKETS_ONLY =
      new LinkCapabilities(Link.PACKET_BYTES, false, null, null);
}
