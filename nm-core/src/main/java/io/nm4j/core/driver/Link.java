package io.nm4j.core.driver;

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
   * Lends memory for the next packet, until {@link #send}. Several links may have a loan out at
   * once.
   *
   * @param minimum the bytes needed, at most {@link #PACKET_BYTES}; the link lends as much as it
   *     would like to carry in one packet
   * @return false if the link is busy; {@link LinkListener#writable} or {@link LinkListener#lost}
   *     follows
   */
  boolean claim(int minimum, BufferClaim claim);

  /**
   * Ends the loan, and sends its first {@code length} bytes as one packet.
   *
   * @param length a multiple of 8; 0 sends nothing
   * @param more whether a {@link #claim} follows at once; the link may then hold the packet for a
   *     batch, until a send without {@code more} or a claim that fails
   */
  void send(int length, boolean more);

  /** What the link can do. Does not change once it is connected, and allocates nothing. */
  default LinkCapabilities capabilities() {
    return LinkCapabilities.PACKETS_ONLY;
  }

  /** The link that does the work once this one has connected. It may be used in place of this. */
  default Link established() {
    return this;
  }

  /**
   * Gives the link up, with any loan. Packets already sent still reach a healthy peer, which then
   * hears {@link LinkListener#lost}. Our listener hears nothing more. May be called twice.
   */
  void close();
}
