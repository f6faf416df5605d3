package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.NetworkFilter;
import io.nm4j.core.setting.Settings;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Finds the ports that {@code ib.device} asks for. One value serves hosts that differ, so a name
 * that this host lacks is passed over. A device that is named and present must work. For one
 * thread.
 */
final class PortSelector {
  /** Hosts with the same cards get the same order, so equal positions are likely on one rail. */
  private static final Comparator<UsablePort> FASTEST_FIRST =
      Comparator.comparingLong((UsablePort it) -> -it.port().bitsPerSecond())
          .thenComparingInt(it -> it.name().device().length())
          .thenComparing(it -> it.name().device());

  /** Why each port that was asked for is left out. */
  final List<String> problems = new ArrayList<>();

  private final NetworkFilter filter;
  private final Settings settings;
  private final List<UsablePort> usable = new ArrayList<>();
  private final Set<NetworkFilter.Term> present = new HashSet<>();

  PortSelector(NetworkFilter filter, Settings settings) {
    this.filter = filter;
    this.settings = settings;
  }

  static boolean accepts(NetworkFilter filter, Device device, int number) {
    List<InetAddress> addresses =
        device.gids(number).stream().map(it -> it.gid().toInetAddress()).toList();
    return filter.accepts(names(new PortName(device.name(), number)), addresses);
  }

  /**
   * The usable ports, fastest first and never none, with no more endpoints than an address holds.
   */
  List<UsablePort> select(Verbs verbs) throws UnusableException {
    List<String> devices = verbs.deviceNames();
    if (devices.isEmpty()) {
      throw new UnusableException(
          "there is no RDMA device; see \"rdma link\", give a container /dev/infiniband,"
              + " or set ib.device=soft");
    }
    devices.forEach(device -> examine(verbs, device));
    if (usable.isEmpty() && problems.isEmpty()) {
      throw new UnusableException(
          "ib.device names \"%s\", but the RDMA devices here are %s"
              .formatted(filter, String.join(", ", devices)));
    }
    requireNamed(usable);
    List<UsablePort> ports =
        usable.stream().sorted(FASTEST_FIRST).limit(PortAddress.MAX_PORTS).toList();
    int each = PortAddress.MAX_PORTS / ports.size();
    return ports.stream().map(port -> port.limitedTo(each)).toList();
  }

  /** Throws unless these ports are some, and include one for each name that this host has. */
  void requireNamed(List<UsablePort> working) throws UnusableException {
    if (working.isEmpty()
        || !present.stream()
            .allMatch(
                term ->
                    working.stream()
                        .anyMatch(port -> term.matches(names(port.name()), List.of())))) {
      throw new UnusableException(String.join("; ", problems.stream().distinct().toList()));
    }
  }

  private void examine(Verbs verbs, String name) {
    List<NetworkFilter.Term> naming =
        filter.included().stream()
            .filter(
                term ->
                    term.isLiteral()
                        && term.text().replaceFirst(":[0-9]+$", "").equalsIgnoreCase(name))
            .toList();
    boolean mayMatch =
        !naming.isEmpty()
            || filter.accepts(List.of(name), List.of())
            || !filter.included().stream().allMatch(NetworkFilter.Term::isLiteral);
    if (!mayMatch || filter.excludes(List.of(name), List.of())) {
      return;
    }
    present.addAll(naming);
    try (Device device = verbs.open(name)) {
      int ports = device.limits().ports();
      for (NetworkFilter.Term term : naming) {
        String number = term.text().substring(Math.min(name.length() + 1, term.text().length()));
        if (!number.isEmpty()
            && IntStream.rangeClosed(1, ports)
                .noneMatch(it -> number.equals(Integer.toString(it)))) {
          problems.add("%s has no port %s; it has %d".formatted(name, number, ports));
        }
      }
      for (int number = 1; number <= ports; number++) {
        examine(device, number);
      }
    } catch (VerbsException e) {
      problems.add(String.valueOf(e.getMessage()));
    }
  }

  private void examine(Device device, int number) {
    try {
      if (accepts(filter, device, number)) {
        usable.add(UsablePort.of(device, number, settings));
      }
    } catch (UnusableException e) {
      problems.add(String.valueOf(e.getMessage()));
    }
  }

  private static List<String> names(PortName port) {
    return List.of(port.device(), port.toString());
  }
}
