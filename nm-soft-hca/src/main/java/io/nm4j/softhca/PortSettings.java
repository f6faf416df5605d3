package io.nm4j.softhca;

import io.nm4j.verbs.Gid;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.util.ArrayList;
import java.util.List;

/** What a subnet manager or an administrator sets on a port. Immutable. */
public record PortSettings(
    Port.State state, int lid, int mtu, List<Integer> partitionKeys, List<GidEntry> gids) {

  private static final long LINK_LOCAL = 0xfe80L << 48;
  private static final int DEFAULT_PARTITION = 0xffff;

  public PortSettings {
    if (!isMtu(mtu)) {
      throw new IllegalArgumentException(mtu + " is not a power of two from 256 to 4096");
    }
    partitionKeys = List.copyOf(partitionKeys);
    gids = List.copyOf(gids);
  }

  /** An active port. InfiniBand uses the LID, and Ethernet the IPv4 address. */
  static PortSettings initial(Profile profile, long guid, int lid, int ipv4) {
    Gid linkLocal = new Gid(LINK_LOCAL, guid);
    List<GidEntry> gids = new ArrayList<>();
    boolean infiniband = profile.linkLayer() == Port.LinkLayer.INFINIBAND;
    if (infiniband) {
      gids.add(new GidEntry(0, linkLocal, GidEntry.Type.INFINIBAND));
    } else {
      Gid address = Gid.ofIpv4(ipv4);
      int routable = profile.routableGidIndex();
      if (routable > 1) {
        gids.add(new GidEntry(0, linkLocal, GidEntry.Type.ROCE_V1));
      }
      if (routable > 0) {
        gids.add(new GidEntry(gids.size(), linkLocal, GidEntry.Type.ROCE_V2));
      }
      if (routable > 2) {
        gids.add(new GidEntry(routable - 1, address, GidEntry.Type.ROCE_V1));
      }
      gids.add(new GidEntry(routable, address, GidEntry.Type.ROCE_V2));
    }
    return new PortSettings(
        Port.State.ACTIVE, infiniband ? lid : 0, profile.mtu(), List.of(DEFAULT_PARTITION), gids);
  }

  static boolean isMtu(int bytes) {
    return bytes >= 256 && bytes <= 4096 && Integer.bitCount(bytes) == 1;
  }

  /** Whether packets from this entry can be delivered. An Ethernet fabric is routed. */
  static boolean isRoutable(GidEntry entry) {
    return entry.type() == GidEntry.Type.INFINIBAND
        || (entry.type() == GidEntry.Type.ROCE_V2 && !entry.gid().isLinkLocal());
  }

  /** The GIDs at which packets arrive. */
  public List<Gid> routableGids() {
    return gids.stream().filter(PortSettings::isRoutable).map(GidEntry::gid).toList();
  }

  public PortSettings withState(Port.State state) {
    return new PortSettings(state, lid, mtu, partitionKeys, gids);
  }

  public PortSettings withLid(int lid) {
    return new PortSettings(state, lid, mtu, partitionKeys, gids);
  }

  public PortSettings withMtu(int mtu) {
    return new PortSettings(state, lid, mtu, partitionKeys, gids);
  }

  public PortSettings withPartitionKeys(List<Integer> partitionKeys) {
    return new PortSettings(state, lid, mtu, partitionKeys, gids);
  }

  public PortSettings withGids(List<GidEntry> gids) {
    return new PortSettings(state, lid, mtu, partitionKeys, gids);
  }
}
