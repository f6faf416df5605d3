package io.nm4j.ibverbs;

import io.nm4j.core.setting.Settings;
import io.nm4j.udconnect.datagram.ContextAddress;
import io.nm4j.udconnect.datagram.LocalPort;
import io.nm4j.verbs.AddressVector;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.util.List;

/** A port, with the GID and the partition of one of its endpoints. Owned by the engine. */
final class PortConfig implements LocalPort {
  static final int PARTITION_BITS = 0x7fff;
  private static final int HOP_LIMIT = 64;

  /** An entry of a P_Key table. */
  record PartitionKey(int index, int key) {
    int partition() {
      return key & PARTITION_BITS;
    }

    boolean isFullMember() {
      return key > PARTITION_BITS;
    }
  }

  final PortName name;
  final Port port;
  final PartitionKey key;
  private final int trafficClass;
  private final int serviceLevel;
  private GidEntry gid;

  PortConfig(PortName name, Port port, GidEntry gid, PartitionKey key, Settings settings) {
    this.name = name;
    this.port = port;
    this.gid = gid;
    this.key = key;
    trafficClass = settings.get(IbverbsSettings.TRAFFIC_CLASS);
    serviceLevel = settings.get(IbverbsSettings.SERVICE_LEVEL);
  }

  /** Ports can talk only if these are equal. */
  FabricId fabric(boolean software) {
    return new FabricId(software, gid.type(), key.partition());
  }

  GidEntry gid() {
    return gid;
  }

  /** Finds our GID again after the table changed, as its index may have moved. */
  void refreshGidIndex(List<GidEntry> table) {
    gid =
        table.stream()
            .filter(entry -> entry.gid().equals(gid.gid()) && entry.type() == gid.type())
            .findFirst()
            .orElse(gid);
  }

  @Override
  public int number() {
    return name.number();
  }

  @Override
  public int partitionKeyIndex() {
    return key.index();
  }

  @Override
  public ContextAddress address(long incarnation, int queuePair) {
    return new ContextAddress(
        incarnation, gid.gid(), queuePair, port.lid(), port.mtu(), port.needsGrh());
  }

  @Override
  public boolean looksUpNeighbours() {
    return port.linkLayer() == Port.LinkLayer.ETHERNET;
  }

  @Override
  public AddressVector pathTo(ContextAddress remote) {
    boolean roce = port.linkLayer() == Port.LinkLayer.ETHERNET;
    var header = new AddressVector.Global(remote.gid(), gid.index(), HOP_LIMIT, trafficClass);
    // Both ends of a connection must agree on whether its packets have the header.
    boolean global = roce || port.needsGrh() || remote.needsGrh();
    return new AddressVector(
        name.number(), roce ? 0 : remote.lid(), serviceLevel, global ? header : null);
  }

  int pathMtu(ContextAddress remote) {
    return Math.min(port.mtu(), remote.mtu());
  }
}
