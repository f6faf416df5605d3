package io.nm4j.cli.doctor;

import io.nm4j.cli.report.OutputFields;
import io.nm4j.cli.report.Table;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Settings;
import io.nm4j.tcp.TcpDriver;
import java.net.InetAddress;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;

/** Lists the ports and addresses at which a gate to another host could have a rail. */
record RailCheck(DoctorReport report, RequestedDrivers requested) {
  void run(Settings settings, List<String> rdmaPorts) {
    Table table = new Table();
    List<OutputFields> ends = new ArrayList<>();
    for (String driver : List.of(DriverNames.IBVERBS, DriverNames.TCP)) {
      if (requested.allows(driver)) {
        for (String end : driver.equals(DriverNames.TCP) ? tcpAddresses(settings) : rdmaPorts) {
          table.row(driver, end);
          ends.add(new OutputFields().with("driver", driver).with("end", end));
        }
      }
    }
    List<String> lines = new ArrayList<>(table.lines());
    lines.add(
        ends.isEmpty()
            ? "no port or address reaches another host"
            : "a gate uses up to %d at once, each with an end of its own at the peer"
                .formatted(Math.min(ends.size(), settings.get(EngineSettings.RAILS))));
    report.section("Rails", lines);
    report.put("rails", ends);
  }

  private static List<String> tcpAddresses(Settings settings) {
    try {
      return TcpDriver.advertisedAddresses(settings).stream()
          .filter(address -> !address.isLoopbackAddress())
          .map(InetAddress::getHostAddress)
          .toList();
    } catch (UnusableException | SocketException reportedByDriverCheck) {
      return List.of();
    }
  }
}
