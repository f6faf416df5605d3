package io.nm4j;

import io.nm4j.core.Engine;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.log.Log;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.setting.Units;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.shm.ShmDriver;
import io.nm4j.tcp.TcpDriver;
import io.nm4j.tcp.TlsSettings;
import java.util.List;

/** The drivers, best first. They are named here, not looked up, so that a shaded jar works. */
final class DriverCatalog {
  private static final Log CONFIGURED_DRIVER_IDLE = Log.warning();
  private static final Log DRIVER_IDLE = Log.debug();
  private static final List<Entry> ENTRIES =
      List.of(
          new Entry(DriverNames.SHM, ShmDriver.SETTINGS, ShmDriver::open),
          new Entry(DriverNames.IBVERBS, IbverbsDriver.SETTINGS, IbverbsDriver::open),
          new Entry(DriverNames.TCP, TcpDriver.SETTINGS, TcpDriver::open));

  private static final String RDMA_IS_CLEAR =
      "TLS is on and RDMA is not encrypted; set tls.exempt=ibverbs to use it all the same";
  private static final List<String> AUTO = List.of("auto");

  static final Setting<List<String>> DRIVERS =
      new Setting<>(
          "drivers",
          "auto, or a list from " + String.join(", ", DriverNames.ALL),
          "auto",
          "The drivers to run, best first. auto runs those that can start; in a list, all must.",
          DriverCatalog::parse);

  private interface Opener {
    Driver open(DriverHost host) throws UnusableException;
  }

  private record Entry(String name, List<Setting<?>> settings, Opener opener) {}

  private DriverCatalog() {}

  static List<Setting<?>> settings() {
    return ENTRIES.stream().flatMap(entry -> entry.settings.stream()).toList();
  }

  /** Starts the drivers that the settings ask for, and records why each of the others is idle. */
  static void start(Engine engine, Settings settings) {
    List<String> wanted = settings.get(DRIVERS);
    boolean auto = isAuto(settings);
    for (String name : auto ? DriverNames.ALL : wanted) {
      Entry entry = ENTRIES.stream().filter(each -> each.name.equals(name)).findAny().orElseThrow();
      if (name.equals(DriverNames.IBVERBS) && TlsSettings.forbidsRdma(settings)) {
        if (!auto) {
          throw new IllegalArgumentException("drivers lists ibverbs, but " + RDMA_IS_CLEAR);
        }
        engine.skip(name, RDMA_IS_CLEAR);
        continue;
      }
      try {
        engine.add(open(entry, engine.host()));
      } catch (UnusableException e) {
        String problem = "the " + name + " driver cannot start: " + e.getMessage();
        if (!auto) {
          throw new IllegalStateException(problem, e);
        }
        String reason = String.valueOf(e.getMessage());
        if (name.equals(DriverNames.TCP) && startOnAnyPort(engine, settings, reason)) {
          problem = reason + ". This node can dial, but not listen for a service";
        } else {
          engine.skip(name, reason);
        }
        // Whoever configured a driver, or has an RDMA device, expects it to be used.
        boolean expected =
            entry.settings.stream().anyMatch(settings::has)
                || (name.equals(DriverNames.IBVERBS) && !e.isNoHardware());
        (expected ? CONFIGURED_DRIVER_IDLE : DRIVER_IDLE).log("{}", problem);
      }
    }
    DriverNames.ALL.stream()
        .filter(name -> !auto && !wanted.contains(name))
        .forEach(name -> engine.skip(name, "the drivers setting leaves it out"));
  }

  private static Driver open(Entry entry, DriverHost host) throws UnusableException {
    try {
      return entry.opener.open(host);
    } catch (OutOfMemoryError e) {
      // A lack of threads or direct memory, may spare another driver.
      throw new UnusableException(String.valueOf(e.getMessage()), e);
    }
  }

  /** Processes that share their settings may all be given a port that only the server needs. */
  private static boolean startOnAnyPort(Engine engine, Settings settings, String failure) {
    if (settings.get(TcpDriver.PORT).isAny()) {
      return false;
    }
    try {
      engine.add(TcpDriver.openOnAnyPort(engine.host(), failure));
      return true;
    } catch (UnusableException notThePort) {
      return false;
    }
  }

  /** Whether the settings ask for every driver that can start. */
  static boolean isAuto(Settings settings) {
    return settings.get(DRIVERS).equals(AUTO);
  }

  private static List<String> parse(String text) {
    List<String> names = Units.words(text).stream().distinct().toList();
    if (names.isEmpty() || !(names.equals(AUTO) || DriverNames.ALL.containsAll(names))) {
      throw new IllegalArgumentException("it is not a list of drivers");
    }
    return names;
  }
}
