package io.nm4j.softhca.wire;

import io.nm4j.verbs.Gid;

/**
 * What the headers below the transport say. LIDs are 0 on Ethernet.
 *
 * @param global whether the packet has a routing header, without which GIDs play no part
 */
public record Route(
    int sourceLid, int destinationLid, boolean global, Gid source, Gid destination) {

  public boolean isMulticast() {
    return global && destination.isMulticast();
  }

  /** Whether this leads back from the place that {@code outward} leads to. */
  public boolean answers(Route outward) {
    return sourceLid == outward.destinationLid
        && (sourceLid != 0 || source.equals(outward.destination));
  }
}
