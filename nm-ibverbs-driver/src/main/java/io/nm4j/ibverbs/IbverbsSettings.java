package io.nm4j.ibverbs;

import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.verbs.Access;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** The settings of the ibverbs driver. */
final class IbverbsSettings {
  static final Setting<NetworkFilter> DEVICE =
      Setting.filter(
          "ib.device",
          "auto",
          "The RDMA ports to use: auto for all that are active, names such as mlx5_0, mlx5_0:1 or"
              + " mlx5_*, or soft for the software HCA.");

  static final Setting<NetworkFilter> GID =
      new Setting<>(
          "ib.gid",
          "auto, indexes from 0 to 255, or subnets, with ! before those to leave out",
          "auto",
          "The entries of each port's GID table to use. auto takes the routable RoCE v2 addresses.",
          IbverbsSettings::gids);

  static final Setting<OptionalInt> PARTITION =
      new Setting<>(
          "ib.pkey",
          "auto, or a key such as 0x8001",
          "auto",
          "The InfiniBand partition. auto prefers one of which the port is a full member.",
          IbverbsSettings::partition);

  static final Setting<Integer> SERVICE_LEVEL =
      Setting.count("ib.sl", "0", 0, 15, "The service level. On RoCE it is the VLAN priority.");

  static final Setting<Boolean> RELAXED_ORDERING =
      Setting.flag(
          "ib.relaxed.ordering",
          "true",
          "Lets PCIe reorder the device's writes to memory that is read only after their completion.");

  static final Setting<Integer> TRAFFIC_CLASS =
      Setting.count(
          "ib.traffic.class", "0", 0, 255, "The traffic class of RoCE packets: 4 times the DSCP.");

  static final Setting<Long> MEMORY =
      Setting.size(
          "ib.memory",
          "4 MiB",
          PoolSizes.MIN_MEMORY,
          1 << 30,
          "Memory to register for each port. Unless it is set, receive buffers grow under load. The"
              + " ports together take at most half of the locked-memory limit.");

  static final Setting<Integer> PEERS =
      Setting.count(
          "ib.peers", "2048", 1, 1 << 20, "Connections that one port may have, if its device can.");

  static final Setting<Integer> SEND_DEPTH =
      Setting.count("ib.send.depth", "64", 2, 4096, "Requests in the send queue of a connection.");

  static final List<Setting<?>> ALL =
      List.of(
          DEVICE,
          GID,
          PARTITION,
          SERVICE_LEVEL,
          RELAXED_ORDERING,
          TRAFFIC_CLASS,
          MEMORY,
          PEERS,
          SEND_DEPTH);

  private IbverbsSettings() {}

  /** The {@link Access} bit for memory whose order of arrival does not matter, or 0. */
  static int ordering(Settings settings) {
    return settings.get(RELAXED_ORDERING) ? Access.RELAXED_ORDERING : 0;
  }

  private static NetworkFilter gids(String text) {
    NetworkFilter filter = NetworkFilter.parse(text.replaceAll("^0+(?=[0-9]+$)", ""));
    boolean valid =
        Stream.concat(filter.included().stream(), filter.excluded().stream())
            .allMatch(
                term ->
                    term.subnet() != null
                        || term.text().equals("auto")
                        || (term.text().matches("[0-9]{1,3}")
                            && Integer.parseInt(term.text()) <= 255));
    if (!valid) {
      throw new IllegalArgumentException("it is not an index or a subnet");
    }
    return filter;
  }

  /** Tools print keys in hexadecimal, with or without 0x, so that is how all are read. */
  private static OptionalInt partition(String text) {
    String digits = text.toLowerCase(Locale.ROOT).replaceFirst("^0x", "");
    if (digits.equals("auto")) {
      return OptionalInt.empty();
    }
    int partition =
        digits.matches("[0-9a-f]{1,4}")
            ? Integer.parseInt(digits, 16) & PortConfig.PARTITION_BITS
            : 0;
    if (partition == 0) {
      throw new IllegalArgumentException("it is not the hexadecimal key of a partition");
    }
    return OptionalInt.of(partition);
  }
}
