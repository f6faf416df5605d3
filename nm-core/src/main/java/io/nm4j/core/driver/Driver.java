package io.nm4j.core.driver;

import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * One way of reaching peers. A driver moves packets; tags, credits and authentication are the
 * engine's job.
 *
 * <p>A driver is built on the thread that opens the node. From then on the engine owns it: one
 * thread at a time calls it, though not always the same one, and no call may block.
 */
public interface Driver extends AutoCloseable {
  /** The name in URLs, in the {@code drivers} setting and in counters. */
  String name();

  /** What a peer's driver of the same name needs to reach this one. It becomes part of the URL. */
  byte[] address();

  /**
   * The ways to reach a peer's {@link #address}, best first and never none. Sends nothing.
   *
   * @throws UnusableException if the address is malformed, or plainly out of reach
   */
  List<Route> routes(byte[] address) throws UnusableException;

  /**
   * The address at which to dial a node that was found at a fixed one. That is {@code fixed} itself
   * unless the node's own address shows that nothing forwards it.
   */
  default byte[] addressAfterLookUp(byte[] fixed, byte @Nullable [] own) {
    return fixed;
  }

  /**
   * Delivers a bounded batch of events. The engine spins on this, so when idle it costs
   * nanoseconds.
   *
   * @return a count of the work done, 0 if there was none
   */
  int poll();

  /**
   * Arranges for the next event to make a {@linkplain DriverHost#descriptors watched descriptor}
   * readable, then checks for work once more. To undo it, the engine just polls again.
   *
   * @return false if there is work to poll for, so the engine must not sleep
   */
  boolean arm();

  /**
   * The {@link #address} of a rank, plus the data that lets a job of at most {@code limit} ranks
   * connect with no handshake.
   *
   * @param served the ranks that no better driver reaches
   */
  default byte[] wideAddress(int rank, int size, int limit, IntPredicate served) {
    return address();
  }

  /**
   * Prepares a link to another rank from its {@link #wideAddress}. That rank does the same before
   * either dials. The engine gets the link when it dials, or with the link's first packet.
   */
  default void preconnect(int peerRank, byte[] wideAddress) throws UnusableException {}

  /** Whether its links may offer {@link Rdma} or {@link MemorySharing}. */
  default boolean movesMemoryDirectly() {
    return false;
  }

  /** Whether closed links have sent their last packets. A closing engine polls briefly for this. */
  default boolean settled() {
    return true;
  }

  /** Frees everything, links included, and calls no listener. */
  @Override
  void close();
}
