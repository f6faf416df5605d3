package io.nm4j.tcp;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.NetworkFilter;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.UnknownHostException;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Turns the {@code tcp.address} setting into addresses to listen on and to give to peers. One value
 * serves hosts that differ, so a term that matches nothing here is passed over if another does.
 */
final class LocalAddresses {
  static final String LOOPBACK = "loopback";
  private static final Log PASSED_OVER = Log.info();
  private static final NetworkFilter.Term EVERY = new NetworkFilter.Term("*", null);

  private LocalAddresses() {}

  /** The addresses to listen on, in the user's order. */
  static List<InetAddress> resolve(NetworkFilter filter) throws UnusableException {
    if (filter.equals(NetworkFilter.ALL) || filter.includesOnly(LOOPBACK)) {
      return List.of(InetAddress.getLoopbackAddress());
    }
    Set<InetAddress> addresses = new LinkedHashSet<>();
    List<String> problems = new ArrayList<>();
    for (NetworkFilter.Term term :
        filter.included().isEmpty() ? List.of(EVERY) : filter.included()) {
      try {
        addresses.addAll(resolve(term, filter));
      } catch (IOException e) {
        problems.add("\"%s\" for tcp.address: %s".formatted(term.text(), e.getMessage()));
      }
    }
    if (addresses.isEmpty()) {
      throw new UnusableException(
          "bad value %s; give an IP address, a subnet, a name or an interface of this host"
              .formatted(String.join(", and ", problems)));
    }
    problems.forEach(problem -> PASSED_OVER.log("passing over {}", problem));
    return List.copyOf(addresses);
  }

  /** What peers dial to reach a socket that is bound to {@code bound}. */
  static List<InetAddress> advertised(InetAddress bound) throws SocketException {
    boolean dualStack = bound instanceof Inet6Address;
    return bound.isAnyLocalAddress()
        ? own(entry -> dualStack || !(entry.ip() instanceof Inet6Address))
        : List.of(bound);
  }

  private static List<InetAddress> resolve(NetworkFilter.Term term, NetworkFilter filter)
      throws IOException {
    if (term.text().equals(LOOPBACK)) {
      return List.of(InetAddress.getLoopbackAddress());
    }
    if (term.equals(EVERY) && filter.excluded().isEmpty()) {
      return List.of(wildcard());
    }
    Predicate<HostInterfaces.Entry> kept =
        entry -> !filter.excludes(List.of(entry.name()), List.of(entry.ip()));
    if (!term.isLiteral() || isInterface(term.text())) {
      return atLeastOne(
          own(kept.and(entry -> term.matches(List.of(entry.name()), List.of(entry.ip())))),
          term.isLiteral()
              ? "that interface is down, or has no routable address"
              : "no interface that is up matches");
    }
    List<InetAddress> named = List.of(InetAddress.getAllByName(term.text()));
    if (named.getFirst().isAnyLocalAddress() && !filter.excluded().isEmpty()) {
      boolean dualStack = named.getFirst() instanceof Inet6Address;
      return atLeastOne(
          own(kept.and(entry -> dualStack || !(entry.ip() instanceof Inet6Address))),
          "every interface is excluded");
    }
    List<InetAddress> allowed =
        named.stream().filter(ip -> !filter.excludes(List.of(), List.of(ip))).toList();
    List<InetAddress> local = new ArrayList<>();
    for (InetAddress ip : allowed) {
      if (NetworkInterface.getByInetAddress(ip) != null) {
        local.add(ip);
      }
    }
    // A lone address is left to the kernel, which binds more than the interfaces list.
    boolean alone =
        filter.included().size() == 1
            || named.getFirst().isAnyLocalAddress()
            || named.getFirst().isLoopbackAddress();
    return atLeastOne(
        local.isEmpty() && alone ? allowed.stream().limit(1).toList() : local,
        "it is no address of this host");
  }

  /** A setting is read in lower case, and names such as {@code enP2p1s0} are not. */
  private static boolean isInterface(String name) throws SocketException {
    return NetworkInterface.networkInterfaces()
        .anyMatch(device -> device.getName().equalsIgnoreCase(name));
  }

  private static InetAddress wildcard() throws IOException {
    try {
      ServerSocketChannel.open(StandardProtocolFamily.INET6).close();
      return InetAddress.ofLiteral("::");
    } catch (UnsupportedOperationException noIpv6) {
      return InetAddress.ofLiteral("0.0.0.0");
    }
  }

  private static List<InetAddress> own(Predicate<HostInterfaces.Entry> wanted)
      throws SocketException {
    return HostInterfaces.list().stream().filter(wanted).map(HostInterfaces.Entry::ip).toList();
  }

  private static List<InetAddress> atLeastOne(List<InetAddress> addresses, String problem)
      throws UnknownHostException {
    if (addresses.isEmpty()) {
      throw new UnknownHostException(problem);
    }
    return addresses;
  }
}
