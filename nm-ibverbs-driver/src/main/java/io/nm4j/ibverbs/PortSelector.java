package io.nm4j.ibverbs;

import io.nm4j.core.driver.UnusableException;
import io.nm4j.verbs.Device;
import io.nm4j.verbs.Port;
import io.nm4j.verbs.Verbs;
import io.nm4j.verbs.VerbsException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the active ports that {@code ib.device} asks for. */
final class PortSelector {
  private PortSelector() {}

  static boolean selectsAll(List<String> names) {
    return names.isEmpty() || names.equals(List.of("auto"));
  }

  /** Every active port; at least one. */
  static List<PortName> all(Verbs verbs) throws UnusableException {
    List<PortName> active = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    for (String device : devices(verbs)) {
      checkPorts(verbs, device, 0, active, problems);
    }
    return atLeastOne(active, problems);
  }

  /** The active ports of each {@code device} or {@code device:port}; at least one for each. */
  static List<PortName> named(Verbs verbs, List<String> names) throws UnusableException {
    List<String> devices = devices(verbs);
    Set<PortName> ports = new LinkedHashSet<>();
    for (String name : names) {
      boolean hasPort = name.matches(".+:[1-9][0-9]{0,2}");
      int colon = hasPort ? name.lastIndexOf(':') : name.length();
      String device =
          devices.stream()
              .filter(name.substring(0, colon)::equalsIgnoreCase)
              .findFirst()
              .orElseThrow(
                  () ->
                      new UnusableException(
                          "ib.device names \"%s\", but the RDMA devices here are %s"
                              .formatted(name, String.join(", ", devices))));
      List<PortName> active = new ArrayList<>();
      List<String> problems = new ArrayList<>();
      int port = hasPort ? Integer.parseInt(name.substring(colon + 1)) : 0;
      checkPorts(verbs, device, port, active, problems);
      ports.addAll(atLeastOne(active, problems));
    }
    return List.copyOf(ports);
  }

  private static List<String> devices(Verbs verbs) throws UnusableException {
    List<String> devices = verbs.deviceNames();
    if (devices.isEmpty()) {
      throw new UnusableException(
          "there is no RDMA device; see \"rdma link\", give a container /dev/infiniband,"
              + " or set ib.device=soft");
    }
    return devices;
  }

  /** Checks one port of a device, or at all of them if {@code wanted} is 0. */
  private static void checkPorts(
      Verbs verbs, String name, int wanted, List<PortName> active, List<String> problems) {
    try (Device device = verbs.open(name)) {
      int ports = device.limits().ports();
      if (wanted > ports || ports == 0) {
        problems.add("%s has no port %d; it has %d".formatted(name, wanted, ports));
      }
      for (int number = 1; number <= ports; number++) {
        if (wanted != 0 && wanted != number) {
          continue;
        }
        Port port = device.port(number);
        if (port.state() == Port.State.ACTIVE) {
          active.add(new PortName(name, number));
        } else {
          problems.add(whyInactive(new PortName(name, number), port));
        }
      }
    } catch (VerbsException e) {
      problems.add(String.valueOf(e.getMessage()));
    }
  }

  static String whyInactive(PortName name, Port port) {
    return "port %s is %s; %s".formatted(name, port.state(), remedy(port));
  }

  private static String remedy(Port port) {
    if (port.linkLayer() == Port.LinkLayer.ETHERNET) {
      return "check its cable, and bring its network interface up";
    }
    return port.state() == Port.State.DOWN ? "check its cable" : "start a subnet manager";
  }

  private static List<PortName> atLeastOne(List<PortName> active, List<String> problems)
      throws UnusableException {
    if (active.isEmpty()) {
      throw new UnusableException(String.join("; ", problems));
    }
    return active;
  }
}
