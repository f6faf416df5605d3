package io.nm4j.core.driver;

import org.jspecify.annotations.Nullable;

/**
 * A reliable, ordered, two-way carrier of packets, owned by the engine.
 *
 * <p>The engine calls these methods from inside {@link LinkListener} calls too, of this link or of
 * another. None of them calls a listener: a failure is reported later, from the driver's poll,
 * timers or descriptors.
 */
public interface Link {
  /** The packet size that every link can carry. */
  int PACKET_BYTES = 16 * 1024 + 64;

  /**
   * Reserves memory for the next packet, until {@link #send}. Several links may have an open claim
   * at once.
   *
   * @param minimum the bytes needed, at most {@link LinkCapabilities#packetBytes}; the link
   *     reserves its preferred packet size, which may be more
   * @return false if the link is busy; {@link LinkListener#writable} or {@link LinkListener#lost}
   *     follows
   */
  boolean claim(int minimum, BufferClaim claim);

  /**
   * Ends the claim, and sends its first {@code length} bytes as one packet.
   *
   * @param length a multiple of 8; 0 sends nothing, and with no claim open only ends a batch
   * @param more whether a {@link #claim} follows at once; the link may then hold the packet for a
   *     batch, until a send without {@code more} or a claim that fails
   */
  void send(int length, boolean more);

  /**
   * Copies a packet into the open claim and sends it, in one call. Only for a link with {@link
   * LinkCapabilities#cheapPackets}.
   */
  default void sendFrom(byte[] packet, int length) {
    throw new UnsupportedOperationException();
  }

  /**
   * Whether more packets have arrived than the listener has been given. If so, {@link
   * LinkListener#caughtUp} follows the last of them. Only a link with costly writes need say so.
   */
  default boolean hasBacklog() {
    return false;
  }

  /** The link may call this listener from now on, in place of the one that forwards to it. */
  default void redirect(LinkListener listener) {}

  /** What the link can do. Does not change once it is connected, and allocates nothing. */
  default LinkCapabilities capabilities() {
    return LinkCapabilities.PACKETS_ONLY;
  }

  /** The other end, for a person to read; empty if unknown. Only while the link is connected. */
  default String remoteAddress() {
    return "";
  }

  /** Only while the link is connected. */
  default LinkPeer peer() {
    return LinkPeer.UNKNOWN;
  }

  /**
   * The ends of a connected link that can fail while the peer lives, and so may be one of a gate's
   * rails. Such a link must implement {@link #redirect}. Null for any other.
   */
  default @Nullable NetworkPath path() {
    return null;
  }

  /**
   * Whether a link that is not connected yet has been accepted by the peer's kernel, which would
   * report the end of the peer's process.
   */
  default boolean isAcceptedByPeerHost() {
    return false;
  }

  /** As {@link #close}, but packets and RDMA requests in either direction stop at once. */
  default void abort() {
    close();
  }

  /** The connected link that this one delegates to. The engine may use it directly. */
  default Link established() {
    return this;
  }

  /**
   * Closes the link and cancels any claim. Packets already sent still reach a healthy peer, which
   * then gets {@link LinkListener#lost}. Our listener is not called again. May be called twice.
   */
  void close();
}
