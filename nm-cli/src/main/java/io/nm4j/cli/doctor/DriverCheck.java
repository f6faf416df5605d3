package io.nm4j.cli.doctor;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.cli.report.Table;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.setting.Settings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts each driver by itself, and sends messages through those that start. */
record DriverCheck(DoctorReport report, RequestedDrivers requested) {
  private static final String EXCLUDED = "the drivers setting leaves it out";

  /** {@code ports} names the RDMA ports that a node would use. */
  void run(Settings settings, List<String> ports) {
    Table table = new Table();
    List<OutputFields> drivers = new ArrayList<>();
    boolean anyUsable = false;
    for (String driver : RequestedDrivers.DRIVERS) {
      NodeConfig singleDriver = NodeConfig.defaults().with("drivers", driver);
      Optional<String> obstacle =
          requested.allows(driver) ? obstacle(driver, singleDriver) : Optional.of(EXCLUDED);
      List<OutputFields> tests = new ArrayList<>();
      if (obstacle.isPresent()) {
        table.row(driver, "not used: " + obstacle.get());
      } else {
        anyUsable = true;
        paths(driver, singleDriver, ports)
            .forEach((path, config) -> tests.add(selfTest(driver, path, config, table)));
      }
      drivers.add(
          new OutputFields()
              .with("name", driver)
              .with("usable", obstacle.isEmpty())
              .with("reason", obstacle.orElse(null))
              .with("selfTests", tests));
      if (driver.equals(DriverNames.TCP) && obstacle.isEmpty()) {
        checkTcpAddress(settings);
      }
    }
    report.section("Drivers", table.lines());
    report.put("drivers", drivers);
    if (!anyUsable && report.isHealthy()) {
      report.add(
          Severity.PROBLEM,
          "no driver can start, so a node could reach only itself",
          "see the reason beside each");
    }
  }

  private Optional<String> obstacle(String driver, NodeConfig singleDriver) {
    try {
      Node.open(singleDriver).close();
      return Optional.empty();
    } catch (IllegalArgumentException refused) {
      // This stops a node from opening at all, even with drivers=auto.
      report.badSetting(Severity.PROBLEM, String.valueOf(refused.getMessage()));
      return Optional.of("its settings are refused");
    } catch (IllegalStateException e) {
      String error = String.valueOf(e.getMessage());
      boolean expected = requested.expects(driver);
      // RdmaCheck has reported unusable devices, and having no RDMA device is not a fault.
      if (expected || !driver.equals(DriverNames.IBVERBS)) {
        report.add(
            Finding.of(expected ? Severity.PROBLEM : Severity.WARNING, error, remedy(driver)));
      }
      return Optional.of(error.replaceFirst("^the \\w+ driver cannot start: ", ""));
    }
  }

  /** The configurations to test, by port name. Each RDMA port is tested alone, as one may fail. */
  private static Map<String, NodeConfig> paths(
      String driver, NodeConfig singleDriver, List<String> ports) {
    Map<String, NodeConfig> paths = new LinkedHashMap<>();
    if (driver.equals(DriverNames.IBVERBS) && ports.size() > 1) {
      ports.forEach(port -> paths.put(port, singleDriver.with("ib.device", port)));
    } else {
      paths.put(
          driver.equals(DriverNames.IBVERBS) ? String.join("", ports) : "",
          singleDriver.with("tcp.port", "0"));
    }
    return paths;
  }

  private OutputFields selfTest(String driver, String port, NodeConfig config, Table table) {
    Optional<String> failure = SelfTest.run(config);
    String where = port.isEmpty() ? "" : " on " + port;
    table.row(
        driver,
        failure.isEmpty()
            ? "usable; passed the self-test" + where
            : "starts, but FAILED the self-test" + where);
    failure.ifPresent(
        why ->
            report.add(
                Severity.PROBLEM,
                "two nodes in one process cannot talk over " + driver + where + ": " + why,
                remedy(driver)));
    return new OutputFields()
        .with("port", port.isEmpty() ? null : port)
        .with("passed", failure.isEmpty())
        .with("error", failure.orElse(null));
  }

  private void checkTcpAddress(Settings settings) {
    String address = settings.given().getOrDefault("tcp.address", "loopback");
    if (address.strip().equalsIgnoreCase("loopback")) {
      report.add(
          Severity.NOTE,
          "TCP listens on loopback, so other hosts cannot reach a node that way",
          "if they should, set tcp.address to an interface or to 0.0.0.0; a job of several hosts does so itself");
    }
  }

  private static String remedy(String driver) {
    return switch (driver) {
      case DriverNames.SHM ->
          "it needs Linux, with memfd_create and abstract Unix sockets allowed; or leave it out of the drivers setting";
      case DriverNames.TCP ->
          "check tcp.address, and that no firewall stops connections within this host";
      default ->
          "check ib.device, ib.gid and the locked-memory limit, and see whether \"ibv_rc_pingpong\" works";
    };
  }
}
