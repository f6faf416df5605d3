package io.nm4j.tcp;

import io.nm4j.core.setting.Subnet;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Lists this host's addresses as an operator would rank them. Linux's sysfs gives the speeds. */
final class HostInterfaces {
  /**
   * One address of an interface that is up.
   *
   * @param hostOnly whether the interface is likely to lead only to this host's containers or
   *     guests
   * @param megabits its speed, or 0 if it has no device that says
   */
  record Entry(String name, int index, Subnet subnet, boolean hostOnly, long megabits) {
    InetAddress ip() {
      return subnet.address();
    }
  }

  /** The real interface of a host is older than those that its containers bring. */
  static final Comparator<Entry> BEST_FIRST =
      Comparator.comparing((Entry entry) -> entry.ip().isLoopbackAddress())
          .thenComparing(Entry::hostOnly)
          .thenComparingLong(entry -> -entry.megabits)
          .thenComparing(entry -> entry.ip() instanceof Inet6Address)
          .thenComparingInt(Entry::index);

  private HostInterfaces() {}

  /** Best first. A link-local IPv6 address is left out: it needs the dialler's interface name. */
  static List<Entry> list() throws SocketException {
    List<Entry> entries = new ArrayList<>();
    for (NetworkInterface device : NetworkInterface.networkInterfaces().toList()) {
      List<InterfaceAddress> addresses =
          device.getInterfaceAddresses().stream()
              .filter(
                  it -> !(it.getAddress() instanceof Inet6Address ip && ip.isLinkLocalAddress()))
              .toList();
      if (!addresses.isEmpty() && isUp(device)) {
        Path folder = Path.of("/sys/class/net", device.getName());
        long megabits = megabits(folder, 3);
        boolean hostOnly = megabits == 0 && Files.exists(folder.resolve("bridge"));
        for (InterfaceAddress own : addresses) {
          var subnet = new Subnet(own.getAddress(), own.getNetworkPrefixLength());
          entries.add(new Entry(device.getName(), device.getIndex(), subnet, hostOnly, megabits));
        }
      }
    }
    entries.sort(BEST_FIRST);
    return entries;
  }

  private static boolean isUp(NetworkInterface device) {
    try {
      return device.isUp();
    } catch (SocketException removedSinceListed) {
      return false;
    }
  }

  /** The speed of a card, or the sum of the cards under a bond, a VLAN or a bridge. */
  static long megabits(Path folder, int depth) {
    try {
      if (Files.exists(folder.resolve("device"))) {
        return Math.max(1, Long.parseLong(Files.readString(folder.resolve("speed")).strip()));
      }
      long sum = 0;
      try (var lower = Files.newDirectoryStream(folder, "lower_*")) {
        for (Path below : lower) {
          sum += depth == 0 ? 0 : megabits(below, depth - 1);
        }
      }
      return sum;
    } catch (IOException | NumberFormatException unknown) {
      return 0;
    }
  }
}
