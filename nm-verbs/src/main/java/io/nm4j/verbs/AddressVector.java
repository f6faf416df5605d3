package io.nm4j.verbs;

import org.jspecify.annotations.Nullable;

/**
 * The path from a local port to a remote one.
 *
 * @param port the local port
 * @param lid the remote LID; ignored on Ethernet
 * @param global the routing header, which RoCE and multicast need
 */
public record AddressVector(int port, int lid, int serviceLevel, @Nullable Global global) {

  /** The fields of a global routing header. */
  public record Global(Gid destination, int sourceGidIndex, int hopLimit, int trafficClass) {}

  /** Within an InfiniBand subnet. */
  public static AddressVector toLid(int port, int lid) {
    return new AddressVector(port, lid, 0, null);
  }

  /** Over RoCE. */
  public static AddressVector toGid(int port, int sourceGidIndex, Gid destination) {
    return new AddressVector(port, 0, 0, new Global(destination, sourceGidIndex, 64, 0));
  }
}
