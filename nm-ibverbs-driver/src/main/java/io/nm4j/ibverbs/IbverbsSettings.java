package io.nm4j.ibverbs;

import io.nm4j.core.setting.Setting;
import java.util.List;
import java.util.OptionalInt;

/** The settings of the ibverbs driver. */
final class IbverbsSettings {
  static final Setting<List<String>> DEVICE =
      Setting.list(
          "ib.device",
          "auto",
          "The RDMA ports to use: auto for all that are active, names such as mlx5_0 or mlx5_0:1,"
              + " or soft for the software HCA.");

  static final Setting<OptionalInt> GID =
      new Setting<>(
          "ib.gid",
          "auto or an index from 0 to 255",
          "auto",
          "The entry of each port's GID table to use. auto prefers a routable RoCE v2 address.",
          IbverbsSettings::index);

  static final Setting<Integer> TRAFFIC_CLASS =
      Setting.count(
          "ib.traffic.class", "0", 0, 255, "The traffic class of RoCE packets: 4 times the DSCP.");

  static final Setting<Long> MEMORY =
      Setting.size(
          "ib.memory",
          "4 MiB",
          PoolSizes.MIN_MEMORY,
          1 << 30,
          "Memory to register for each port. The ports together take at most half of the"
              + " locked-memory limit.");

  static final Setting<Integer> PEERS =
      Setting.count(
          "ib.peers", "2048", 1, 1 << 20, "Connections that one port may have, if its device can.");

  static final Setting<Integer> SEND_DEPTH =
      Setting.count("ib.send.depth", "64", 2, 4096, "Requests in the send queue of a connection.");

  static final List<Setting<?>> ALL =
      List.of(DEVICE, GID, TRAFFIC_CLASS, MEMORY, PEERS, SEND_DEPTH);

  private IbverbsSettings() {}

  private static OptionalInt index(String text) {
    if (text.equalsIgnoreCase("auto")) {
      return OptionalInt.empty();
    }
    if (!text.matches("[0-9]{1,3}") || Integer.parseInt(text) > 255) {
      throw new IllegalArgumentException("it is not an index");
    }
    return OptionalInt.of(Integer.parseInt(text));
  }
}
