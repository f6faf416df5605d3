package io.nm4j.verbs;

/**
 * A row of a port's GID table. On RoCE one GID usually appears once for each version.
 *
 * @param subnetBits how many of the GID's 128 bits its subnet shares
 * @param foreign whether its interface is in another network namespace, as the host's is for a pod
 */
public record GidEntry(int index, Gid gid, Type type, int subnetBits, boolean foreign) {
  private static final int IPV4_CLASS_C = 120;

  /** An entry of this namespace, in a subnet of the usual size. */
  public GidEntry(int index, Gid gid, Type type) {
    this(index, gid, type, gid.isIpv4() ? IPV4_CLASS_C : Long.SIZE, false);
  }

  /** Whether another port's GID is in this entry's subnet. */
  public boolean sharesSubnetWith(Gid other) {
    return gid.commonPrefixBits(other) >= subnetBits;
  }

  /** In the order of {@code ibv_gid_type}. */
  public enum Type {
    INFINIBAND,
    ROCE_V1,
    ROCE_V2
  }
}
