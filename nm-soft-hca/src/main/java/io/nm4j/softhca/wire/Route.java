package io.nm4j.softhca.wire;

import io.nm4j.verbs.Gid;

/**
 * The addresses in the headers below the transport. LIDs are 0 on Ethernet.
 *
 * @param global whether the packet has a routing header, without which GIDs play no part
 */
public record Route(
    int sourceLid, int destinationLid, boolean global, Gid source, Gid destination) {

  public boolean isMulticast() {
    return global && destination.isMulticast();
  }

  /** Whether this route's source is the destination of {@code outward}. */
  public boolean isReverseOf(Route outward) {
    return sourceLid == outward.destinationLid
        && (sourceLid != 0 || source.equals(outward.destination));
  }
}
