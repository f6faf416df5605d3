package io.nm4j.cli.doctor;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.doctor.Machine.Access;
import io.nm4j.cli.report.Amounts;
import io.nm4j.cli.report.Json;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.ibverbs.Inventory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares the RDMA devices that the kernel has with those that this process can use. */
record RdmaCheck(Chart chart, Machine machine, Wishes wishes) {
  private static final Inventory NOTHING =
      new Inventory(false, List.of(), Map.of(), Long.MAX_VALUE, 0);

  /** Returns the ports that a node would use. */
  List<String> run(Settings settings) {
    try {
      return judge(Inventory.take(settings), null);
    } catch (UnusableException e) {
      return judge(NOTHING, e.getMessage());
    }
  }

  /** Takes why libibverbs could not be asked, if so. */
  List<String> judge(Inventory inventory, @Nullable String unasked) {
    List<String> lines = new ArrayList<>();
    List<Json> devices = new ArrayList<>();
    List<String> names =
        Stream.of(
                inventory.ports().stream().map(Inventory.Entry::device),
                inventory.unopened().keySet().stream(),
                inventory.software() ? Stream.<String>empty() : machine.devices().stream())
            .flatMap(source -> source)
            .distinct()
            .toList();
    for (String name : names) {
      devices.add(device(name, inventory, unasked, lines));
    }
    if (names.isEmpty()) {
      lines.add("this machine has no RDMA device");
      explainNoDevice();
    }
    chart.section(machine.isContainer() ? "RDMA, in a container" : "RDMA", lines);
    chart.put("container", machine.isContainer());
    chart.put("devices", devices);
    List<String> used =
        inventory.ports().stream()
            .filter(Inventory.Entry::inUse)
            .map(Inventory.Entry::name)
            .toList();
    machine
        .lockedMemory()
        .ifPresent(limit -> lockedMemory(limit, inventory, inventory.software() ? 0 : used.size()));
    return used;
  }

  private Json device(
      String name, Inventory inventory, @Nullable String unasked, List<String> lines) {
    List<Json> ports = new ArrayList<>();
    for (Inventory.Entry port : inventory.ports()) {
      if (port.device().equals(name)) {
        ports.add(new PortCheck(chart, machine, wishes, inventory).run(port, lines));
      }
    }
    Finding obstacle = ports.isEmpty() ? obstacle(name, inventory, unasked) : null;
    if (obstacle != null) {
      lines.add(name + ": the kernel has it, but this process cannot use it");
      chart.add(obstacle);
    }
    return new Json()
        .with("name", name)
        .with("software", inventory.software())
        .with("node", inventory.software() ? null : machine.node(name).orElse(null))
        .with("obstacle", obstacle == null ? null : obstacle.text())
        .with("ports", ports);
  }

  private Finding obstacle(String device, Inventory inventory, @Nullable String unasked) {
    Severity severity = wishes.hindrance("ibverbs");
    String node = machine.node(device).orElse("");
    String passIt =
        "start the container with \"--device /dev/infiniband\", or in Kubernetes request an RDMA resource";
    Access access = machine.access(device);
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
              machine.isContainer()
                  ? passIt
                  : "install rdma-core and run \"udevadm trigger\"; if this is a container, "
                      + passIt);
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
              passIt);
      case GRANTED -> libraryObstacle(severity, device, inventory, unasked);
    };
  }

  private static Finding libraryObstacle(
      Severity severity, String device, Inventory inventory, @Nullable String unasked) {
    return Optional.ofNullable(unasked == null ? inventory.unopened().get(device) : unasked)
        .map(
            error ->
                Finding.of(
                    severity, error, "see whether \"ibv_devinfo\" works, and what \"dmesg\" says"))
        .orElseGet(
            () ->
                new Finding(
                    severity,
                    "libibverbs has no provider for " + device,
                    "install it (on Debian, ibverbs-providers)"));
  }

  private void explainNoDevice() {
    List<String> cards = machine.cards();
    if (!cards.isEmpty()) {
      chart.add(
          wishes.hindrance("ibverbs"),
          "the card at PCI %s is made for RDMA, but the kernel shows no device for it"
              .formatted(String.join(", ", cards)),
          "load its driver, as with \"modprobe mlx5_ib\"; if \"rdma system\" says exclusive, move the device into this network namespace");
    }
  }

  private void lockedMemory(Machine.Limit limit, Inventory inventory, int ports) {
    // The ports may take half of the limit.
    long wanted = 2 * inventory.memoryPerPort() * ports;
    boolean exempt = ports > 0 && inventory.lockedMemoryLimit() > limit.soft();
    String use =
        ports == 0
            ? "only RDMA devices need any"
            : "%s would like %s".formatted(Amounts.count(ports, "port"), Amounts.size(wanted));
    chart.section(
        "Locked memory",
        List.of(
            "limit %s, hard limit %s%s; %s"
                .formatted(
                    show(limit.soft()),
                    show(limit.hard()),
                    exempt ? ", lifted by CAP_IPC_LOCK" : "",
                    use)));
    chart.put(
        "lockedMemory",
        new Json()
            .with("limitBytes", limit.soft() == Long.MAX_VALUE ? null : limit.soft())
            .with("hardLimitBytes", limit.hard() == Long.MAX_VALUE ? null : limit.hard())
            .with("exempt", exempt)
            .with("wantedBytes", wanted));
    if (ports == 0 || exempt || limit.soft() == Long.MAX_VALUE) {
      return;
    }
    if (limit.soft() < wanted) {
      chart.add(
          wishes.hindrance("ibverbs"),
          "the locked-memory limit is %s, and RDMA needs %s for buffers of full size"
              .formatted(show(limit.soft()), show(wanted)),
          raise(limit, wanted));
    } else {
      chart.add(
          Severity.NOTE,
          "buffers from node.allocate and the queues of each peer count against the locked-memory limit of "
              + show(limit.soft()),
          "if you use many, " + raise(limit, Long.MAX_VALUE));
    }
  }

  private String raise(Machine.Limit limit, long wanted) {
    if (limit.hard() >= wanted) {
      return "run \"ulimit -l %s\" before the program"
          .formatted(limit.hard() == Long.MAX_VALUE ? "unlimited" : limit.hard() / 1024);
    }
    return machine.isContainer()
        ? "start the container with \"--ulimit memlock=-1\", or give it the capability IPC_LOCK"
        : "add \"* - memlock unlimited\" to /etc/security/limits.conf and log in again; for a systemd service, slurmd included, set LimitMEMLOCK=infinity";
  }

  private static String show(long limit) {
    return limit == Long.MAX_VALUE ? "none" : Amounts.size(limit);
  }
}
