package io.nm4j.tcp;

import io.nm4j.core.driver.UnusableException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the {@code tcp.address} setting into addresses to listen on and to give to peers. */
final class LocalAddresses {
  static final String LOOPBACK = "loopback";

  private static final Comparator<InetAddress> BEST_FIRST =
      Comparator.comparing(InetAddress::isLoopbackAddress)
          .thenComparing(ip -> ip instanceof Inet6Address);

  private LocalAddresses() {}

  /** The addresses to listen on, in the user's order. */
  static List<InetAddress> resolve(List<String> names) throws UnusableException {
    Set<InetAddress> addresses = new LinkedHashSet<>();
    for (String name : names.isEmpty() ? List.of(LOOPBACK) : names) {
      try {
        addresses.addAll(resolve(name));
      } catch (IOException e) {
        throw new UnusableException(
            ("bad value \"%s\" for tcp.address: %s; give an IP address, a name or an interface of"
                    + " this host")
                .formatted(name, e.getMessage()),
            e);
      }
    }
    return List.copyOf(addresses);
  }

  private static List<InetAddress> resolve(String name) throws IOException {
    if (name.equals(LOOPBACK)) {
      return List.of(InetAddress.getLoopbackAddress());
    }
    NetworkInterface device = device(name);
    if (device == null) {
      return List.of(InetAddress.getByName(name));
    }
    List<InetAddress> addresses = routable(device.inetAddresses());
    if (addresses.isEmpty()) {
      throw new SocketException("that interface has no routable address");
    }
    return addresses;
  }

  /** A setting is read in lower case, and names such as {@code enP2p1s0} are not. */
  private static @Nullable NetworkInterface device(String name) throws SocketException {
    NetworkInterface exact = NetworkInterface.getByName(name);
    return exact != null
        ? exact
        : NetworkInterface.networkInterfaces()
            .filter(device -> device.getName().equalsIgnoreCase(name))
            .findFirst()
            .orElse(null);
  }

  /** What peers dial to reach a socket that is bound to {@code bound}. */
  static List<InetAddress> advertised(InetAddress bound) throws SocketException {
    if (!bound.isAnyLocalAddress()) {
      return List.of(bound);
    }
    Stream.Builder<InetAddress> all = Stream.builder();
    for (NetworkInterface device : NetworkInterface.networkInterfaces().toList()) {
      if (device.isUp()) {
        device.inetAddresses().forEach(all);
      }
    }
    boolean dualStack = bound instanceof Inet6Address;
    return routable(all.build().filter(ip -> dualStack || !(ip instanceof Inet6Address)));
  }

  /** A link-local IPv6 address means nothing without the name of the dialler's own interface. */
  private static List<InetAddress> routable(Stream<InetAddress> addresses) {
    return addresses
        .filter(ip -> !(ip instanceof Inet6Address && ip.isLinkLocalAddress()))
        .sorted(BEST_FIRST)
        .toList();
  }
}
