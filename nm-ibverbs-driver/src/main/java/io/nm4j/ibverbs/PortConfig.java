package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.LocalPort;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;

/** A port, with the GID and partition that its context chose. Owned by the engine. */
final class PortConfig implements LocalPort {
  private static final int HOP_LIMIT = 64;
  private static final int PARTITION_BITS = 0x7fff;

  private final Device device;
  private final int number;
  private final Port port;
  private final int trafficClass;
  private final int partitionKeyIndex;
  private final int partition;
  private GidEntry gid;

  PortConfig(Device device, int number, Settings settings) throws UnusableException {
    this.device = device;
    this.number = number;
    port = device.port(number);
    trafficClass = settings.get(IbverbsSettings.TRAFFIC_CLASS);
    gid = chooseGid(device.gids(number), settings.get(IbverbsSettings.GID));
    List<Integer> keys = device.partitionKeys(number);
    int index = 0;
    while (index < keys.size() && (keys.get(index) & PARTITION_BITS) == 0) {
      index++;
    }
    if (index == keys.size()) {
      throw new UnusableException(
          "port " + name() + " is in no partition; add it to one in the subnet manager");
    }
    partitionKeyIndex = index;
    partition = keys.get(index) & PARTITION_BITS;
  }

  PortName name() {
    return new PortName(device.name(), number);
  }

  /** Ports can talk only if these are equal. */
  FabricId fabric(boolean software) {
    return new FabricId(software, gid.type(), partition);
  }

  int gidIndex() {
    return gid.index();
  }

  /** Finds our GID again after the table changed, as its index may have moved. */
  void refreshGidIndex() {
    for (GidEntry entry : device.gids(number)) {
      if (entry.gid().equals(gid.gid()) && entry.type() == gid.type()) {
        gid = entry;
        return;
      }
    }
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public int partitionKeyIndex() {
    return partitionKeyIndex;
  }

  @Override
  public ContextAddress address(long incarnation, int queuePair) {
    return new ContextAddress(incarnation, gid.gid(), queuePair, port.lid(), port.mtu());
  }

  @Override
  public AddressVector pathTo(ContextAddress remote) {
    if (port.linkLayer() == Port.LinkLayer.INFINIBAND) {
      return AddressVector.toLid(number, remote.lid());
    }
    var header = new AddressVector.Global(remote.gid(), gid.index(), HOP_LIMIT, trafficClass);
    return new AddressVector(number, 0, 0, header);
  }

  int pathMtu(ContextAddress remote) {
    return Math.min(port.mtu(), remote.mtu());
  }

  private GidEntry chooseGid(List<GidEntry> table, OptionalInt forced) throws UnusableException {
    if (table.isEmpty()) {
      throw new UnusableException(
          "port " + name() + " has no GID; give its network interface an IP address");
    }
    if (forced.isEmpty()) {
      return table.stream().min(Comparator.comparingInt(PortConfig::rank)).orElseThrow();
    }
    for (GidEntry entry : table) {
      if (entry.index() == forced.getAsInt()) {
        return entry;
      }
    }
    throw new UnusableException(
        "ib.gid is %d, but port %s has GIDs only at %s"
            .formatted(forced.getAsInt(), name(), table.stream().map(GidEntry::index).toList()));
  }

  /** Lower is better. Only RoCE v2 crosses routers, and only from an address that is routable. */
  private static int rank(GidEntry entry) {
    if (entry.type() == GidEntry.Type.INFINIBAND) {
      return 0;
    }
    int scope = FabricId.isLinkLocal(entry.gid()) ? 2 : entry.gid().isIpv4() ? 0 : 1;
    return entry.type() == GidEntry.Type.ROCE_V2 ? scope : 3 + scope;
  }
}
