package io.nm4j.ibverbs;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;

/** What two ports must have in common before a packet can pass between them. */
record FabricId(boolean software, GidEntry.Type type, int partition) {
  private static final int IPV4_LINK_LOCAL = 0xa9fe; // 169.254/16

  static boolean isLinkLocal(Gid gid) {
    return gid.isIpv4() ? (int) gid.low() >>> 16 == IPV4_LINK_LOCAL : gid.isLinkLocal();
  }

  /** Whether two ports of this fabric may reach each other. Only trying can show that they do. */
  boolean mayReach(Gid one, Gid other) {
    return type == GidEntry.Type.INFINIBAND
        ? one.high() == other.high()
        : one.isIpv4() == other.isIpv4() && isLinkLocal(one) == isLinkLocal(other);
  }

  @Override
  public String toString() {
    String kind =
        switch (type) {
          case INFINIBAND -> "InfiniBand partition 0x%04x".formatted(partition);
          case ROCE_V1 -> "RoCE v1";
          case ROCE_V2 -> "RoCE v2";
        };
    return software ? "software " + kind : kind;
  }
}
