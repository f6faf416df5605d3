package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Settings;
import io.nm4j.ibverbs.PortConfig.PartitionKey;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.GidEntry;
import io.nm4j.verbs.Port;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * An active port, and the GIDs and partitions at which a node would be reached on it.
 *
 * @param configs best first, and never none
 */
record UsablePort(PortName name, Port port, boolean onOwnNumaNode, List<PortConfig> configs) {
  static final String USE_TCP =
      "nm4j reaches its peers over TCP instead; set drivers=shm,tcp, or leave the device out with ib.device";

  private static final int MAX_CONFIGS = 8;
  private static final int ROUTABLE_RANKS = 2;

  /** Examines a port. The exception says why it cannot serve, and after a semicolon what to do. */
  static UsablePort of(Device device, int number, Settings settings) throws UnusableException {
    PortName name = new PortName(device.name(), number);
    requireInfinibandTransport(device);
    Port port = device.port(number);
    if (port.state() != Port.State.ACTIVE) {
      throw new UnusableException("port %s is %s; %s".formatted(name, port.state(), remedy(port)));
    }
    List<GidEntry> gids = chooseGids(name, device.gids(number), settings.get(IbverbsSettings.GID));
    // RoCE has no partitions, so one ib.pkey can serve hosts that have both kinds of port.
    OptionalInt wanted =
        port.linkLayer() == Port.LinkLayer.ETHERNET
            ? OptionalInt.empty()
            : settings.get(IbverbsSettings.PARTITION);
    List<PortConfig> configs = new ArrayList<>();
    for (PartitionKey key : chooseKeys(name, device.partitionKeys(number), wanted)) {
      gids.forEach(gid -> configs.add(new PortConfig(name, port, gid, key, settings)));
    }
    return new UsablePort(name, port, device.isOnOwnNumaNode(), configs).limitedTo(MAX_CONFIGS);
  }

  UsablePort limitedTo(int most) {
    return new UsablePort(name, port, onOwnNumaNode, configs.stream().limit(most).toList());
  }

  private static void requireInfinibandTransport(Device device) throws UnusableException {
    String kind =
        switch (device.transport()) {
          case INFINIBAND -> "";
          case IWARP ->
              "an iWARP device, which has no datagrams to connect with; switch it to RoCE v2 if it can do both, or else ";
          case USNIC, USNIC_UDP -> "a usNIC device, which has no reliable connections; ";
          case UNSPECIFIED -> "an EFA or a similar device, which has no reliable connections; ";
        };
    if (!kind.isEmpty()) {
      throw new UnusableException(device.name() + " is " + kind + USE_TCP);
    }
  }

  private static String remedy(Port port) {
    if (port.linkLayer() == Port.LinkLayer.ETHERNET) {
      return "check its cable, and bring its network interface up";
    }
    return port.state() == Port.State.DOWN ? "check its cable" : "start a subnet manager";
  }

  /** Every routable RoCE v2 address that the filter accepts; or else the one best entry. */
  private static List<GidEntry> chooseGids(
      PortName name, List<GidEntry> table, NetworkFilter filter) throws UnusableException {
    if (table.isEmpty()) {
      throw new UnusableException(
          "port " + name + " has no GID; give its network interface an IP address");
    }
    List<GidEntry> accepted =
        table.stream()
            .filter(
                entry ->
                    filter.accepts(
                        List.of(Integer.toString(entry.index())),
                        List.of(entry.gid().toInetAddress())))
            .sorted(Comparator.comparingInt(UsablePort::rank))
            .toList();
    if (accepted.isEmpty()) {
      throw new UnusableException(
          "ib.gid is %s, but port %s has GIDs only at %s, which are %s"
              .formatted(
                  filter,
                  name,
                  table.stream().map(GidEntry::index).toList(),
                  table.stream().map(GidEntry::gid).distinct().toList()));
    }
    List<GidEntry> routable = accepted.stream().filter(UsablePort::isRoutable).toList();
    // Another namespace's address works, but goes around this one's routes and rules.
    List<GidEntry> own = routable.stream().filter(entry -> !entry.foreign()).toList();
    return !own.isEmpty() ? own : !routable.isEmpty() ? routable : List.of(accepted.getFirst());
  }

  private static boolean isRoutable(GidEntry entry) {
    return entry.type() == GidEntry.Type.ROCE_V2 && rank(entry) < ROUTABLE_RANKS;
  }

  /** Lower is better. Only RoCE v2 crosses routers, and only from an address that is routable. */
  private static int rank(GidEntry entry) {
    if (entry.type() == GidEntry.Type.INFINIBAND) {
      return 0;
    }
    int scope = FabricId.isLinkLocal(entry.gid()) ? 2 : entry.gid().isIpv4() ? 0 : 1;
    return entry.type() == GidEntry.Type.ROCE_V2 ? scope : 3 + scope;
  }

  /**
   * Two limited members cannot talk, so the first key of full membership leads. The table's first
   * key follows, for the peers that are full members only there.
   */
  private static List<PartitionKey> chooseKeys(
      PortName name, List<Integer> table, OptionalInt wanted) throws UnusableException {
    List<PartitionKey> valid =
        IntStream.range(0, table.size())
            .mapToObj(index -> new PartitionKey(index, table.get(index)))
            .filter(key -> key.partition() != 0)
            .toList();
    List<PartitionKey> allowed =
        valid.stream().filter(key -> key.partition() == wanted.orElse(key.partition())).toList();
    if (valid.isEmpty()) {
      throw new UnusableException(
          "port " + name + " is in no partition; add it to one in the subnet manager");
    }
    if (allowed.isEmpty()) {
      throw new UnusableException(
          "ib.pkey is 0x%04x, but port %s has only the keys %s; choose one, or add the port in the subnet manager"
              .formatted(
                  wanted.orElseThrow(),
                  name,
                  valid.stream().map(key -> "0x%04x".formatted(key.key())).toList()));
    }
    PartitionKey first = allowed.getFirst();
    PartitionKey best =
        allowed.stream().filter(PartitionKey::isFullMember).findFirst().orElse(first);
    return best.partition() == first.partition() ? List.of(best) : List.of(best, first);
  }
}
