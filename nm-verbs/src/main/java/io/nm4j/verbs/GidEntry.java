package io.nm4j.verbs;

/**
 * A row of a port's GID table. On RoCE one GID usually appears once for each version.
 *
 * @param subnetBits how many of the GID's 128 bits its subnet shares
 * @param foreign whether its interface is in another network namespace, as the host's is for a pod
 */
public record GidEntry(int index, Gid gid, Type type, int subnetBits, boolean foreign) {
  private static final int IPV4_CLASS_C = 120;
  private static final int IPV4_LOOPBACK = 104;

  /** An entry of this namespace, in a subnet of the usual size. */
  public GidEntry(int index, Gid gid, Type type) {
    this(index, gid, type, usualSubnetBits(gid), false);
  }

  /** Whether another port's GID is in this entry's subnet. */
  public boolean sharesSubnetWith(Gid other) {
    return gid.commonPrefixBits(other) >= subnetBits;
  }

  private static int usualSubnetBits(Gid gid) {
    if (!gid.isIpv4()) {
      return Long.SIZE;
    }
    return gid.toInetAddress().isLoopbackAddress() ? IPV4_LOOPBACK : IPV4_CLASS_C;
  }

  /** In the order of {@code ibv_gid_type}. */
  public enum Type {
    INFINIBAND,
    ROCE_V1,
    ROCE_V2
  }
}
