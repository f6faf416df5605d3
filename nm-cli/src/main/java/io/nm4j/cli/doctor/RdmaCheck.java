package io.nm4j.cli.doctor;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.doctor.SystemFiles.Access;
import io.nm4j.cli.report.Amounts;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.ibverbs.PortListing;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the RDMA devices that the kernel has with those that this process can use. */
record RdmaCheck(DoctorReport report, SystemFiles system, RequestedDrivers requested) {
  private static final PortListing NOTHING =
      new PortListing(false, List.of(), Map.of(), Long.MAX_VALUE, 0);

  /** Returns the ports that a node would use. */
  List<String> run(Settings settings) {
    try {
      return check(PortListing.query(settings), null);
    } catch (UnusableException e) {
      return check(NOTHING, e.getMessage());
    }
  }

  /** {@code libraryError} is why libibverbs could not list its devices, or null if it could. */
  List<String> check(PortListing inventory, @Nullable String libraryError) {
    List<String> lines = new ArrayList<>();
    List<OutputFields> devices = new ArrayList<>();
    List<String> names =
        Stream.of(
                inventory.ports().stream().map(PortListing.Entry::device),
                inventory.unopened().keySet().stream(),
                inventory.software() ? Stream.<String>empty() : system.devices().stream())
            .flatMap(source -> source)
            .distinct()
            .toList();
    for (String name : names) {
      devices.add(device(name, inventory, libraryError, lines));
    }
    if (names.isEmpty()) {
      lines.add("this machine has no RDMA device");
      explainNoDevice();
    }
    report.section(system.isContainer() ? "RDMA, in a container" : "RDMA", lines);
    report.put("container", system.isContainer());
    report.put("devices", devices);
    List<String> used =
        inventory.ports().stream()
            .filter(PortListing.Entry::inUse)
            .map(PortListing.Entry::name)
            .toList();
    system
        .lockedMemory()
        .ifPresent(limit -> lockedMemory(limit, inventory, inventory.software() ? 0 : used.size()));
    return used;
  }

  private OutputFields device(
      String name, PortListing inventory, @Nullable String libraryError, List<String> lines) {
    List<OutputFields> ports = new ArrayList<>();
    for (PortListing.Entry port : inventory.ports()) {
      if (port.device().equals(name)) {
        ports.add(new PortCheck(report, system, requested, inventory).run(port, lines));
      }
    }
    Finding obstacle = ports.isEmpty() ? obstacle(name, inventory, libraryError) : null;
    if (obstacle != null) {
      lines.add(name + ": the kernel has it, but this process cannot use it");
      report.add(obstacle);
    }
    return new OutputFields()
        .with("name", name)
        .with("software", inventory.software())
        .with("node", inventory.software() ? null : system.node(name).orElse(null))
        .with("obstacle", obstacle == null ? null : obstacle.text())
        .with("ports", ports);
  }

  private Finding obstacle(String device, PortListing inventory, @Nullable String libraryError) {
    Severity severity = requested.severityOfLimitation(DriverNames.IBVERBS);
    String node = system.node(device).orElse("");
    String passDevice =
        "start the container with \"--device /dev/infiniband\", or in Kubernetes request an RDMA resource";
    Access access = system.access(device);
    return switch (access) {
      case NO_VERBS ->
          new Finding(
              severity,
              "the kernel offers no verbs for " + device,
              "run \"modprobe ib_uverbs\" on the host");
      case MISSING ->
          new Finding(
              severity,
              "sysfs shows %s, but %s is missing".formatted(device, node),
              system.isContainer()
                  ? passDevice
                  : "install rdma-core and run \"udevadm trigger\"; if this is a container, "
                      + passDevice);
      case DENIED ->
          new Finding(
              severity,
              "user %s may not open %s, of %s"
                  .formatted(System.getProperty("user.name"), node, device),
              "join the group that owns it, or run \"chmod 666 %s\", as rdma-core's udev rules do"
                  .formatted(node));
      case BLOCKED ->
          new Finding(
              severity,
              "%s, of %s, is there but will not open, as when a container has it only as a volume"
                  .formatted(node, device),
              passDevice);
      case GRANTED -> libraryObstacle(severity, device, inventory, libraryError);
    };
  }

  private static Finding libraryObstacle(
      Severity severity, String device, PortListing inventory, @Nullable String libraryError) {
    String error = libraryError == null ? inventory.unopened().get(device) : libraryError;
    if (error != null) {
      return Finding.of(
          severity, error, "see whether \"ibv_devinfo\" works, and what \"dmesg\" says");
    }
    return new Finding(
        severity,
        "libibverbs has no provider for " + device,
        "install it (on Debian, ibverbs-providers)");
  }

  private void explainNoDevice() {
    List<String> cards = system.cards();
    if (!cards.isEmpty()) {
      report.add(
          requested.severityOfLimitation(DriverNames.IBVERBS),
          "the card at PCI %s is made for RDMA, but the kernel shows no device for it"
              .formatted(String.join(", ", cards)),
          "load its driver, as with \"modprobe mlx5_ib\"; if \"rdma system\" says exclusive, move the device into this network namespace");
    }
  }

  private void lockedMemory(SystemFiles.Limit limit, PortListing inventory, int ports) {
    // The ports may take half of the limit.
    long wanted = 2 * inventory.memoryPerPort() * ports;
    boolean exempt = ports > 0 && inventory.lockedMemoryLimit() > limit.soft();
    String use =
        ports == 0
            ? "only RDMA devices need any"
            : "%s would like %s".formatted(Amounts.count(ports, "port"), Amounts.size(wanted));
    report.section(
        "Locked memory",
        List.of(
            "limit %s, hard limit %s%s; %s"
                .formatted(
                    show(limit.soft()),
                    show(limit.hard()),
                    exempt ? ", lifted by CAP_IPC_LOCK" : "",
                    use)));
    report.put(
        "lockedMemory",
        new OutputFields()
            .with("limitBytes", limit.soft() == Long.MAX_VALUE ? null : limit.soft())
            .with("hardLimitBytes", limit.hard() == Long.MAX_VALUE ? null : limit.hard())
            .with("exempt", exempt)
            .with("wantedBytes", wanted));
    if (ports == 0 || exempt || limit.soft() == Long.MAX_VALUE) {
      return;
    }
    if (limit.soft() < wanted) {
      report.add(
          requested.severityOfLimitation(DriverNames.IBVERBS),
          "the locked-memory limit is %s, and RDMA needs %s for buffers of full size"
              .formatted(show(limit.soft()), show(wanted)),
          howToRaise(limit, wanted));
    } else {
      report.add(
          Severity.NOTE,
          "buffers from node.allocate and the queues of each peer count against the locked-memory limit of "
              + show(limit.soft()),
          "if you use many, " + howToRaise(limit, Long.MAX_VALUE));
    }
  }

  private String howToRaise(SystemFiles.Limit limit, long wanted) {
    if (limit.hard() >= wanted) {
      return "run \"ulimit -l %s\" before the program"
          .formatted(limit.hard() == Long.MAX_VALUE ? "unlimited" : limit.hard() / 1024);
    }
    return system.isContainer()
        ? "start the container with \"--ulimit memlock=-1\", or give it the capability IPC_LOCK"
        : "add \"* - memlock unlimited\" to /etc/security/limits.conf and log in again; for a systemd service, slurmd included, set LimitMEMLOCK=infinity";
  }

  private static String show(long limit) {
    return limit == Long.MAX_VALUE ? "none" : Amounts.size(limit);
  }
}
