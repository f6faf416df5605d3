package io.nm4j.cli.doctor;

import io.nm4j.NodeConfig;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.report.OutputFields;
import io.nm4j.core.setting.Settings;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;
import org.jspecify.annotations.Nullable;

/**
 * The program that {@code nm4j doctor} starts, with the flags and settings that a rank would get.
 */
public final class Doctor {
  /** The argument that asks for JSON. */
  public static final String JSON = "--json";

  /** Held here because the logging framework holds it only weakly. */
  private static final Logger LOG = Logger.getLogger("io.nm4j");

  private Doctor() {}

  public static void main(String[] args) {
    boolean json = List.of(args).contains(JSON);
    var out = new PrintWriter(System.out, true, System.out.charset());
    DoctorReport report = new DoctorReport(json ? new PrintWriter(Writer.nullWriter()) : out);
    LOG.setUseParentHandlers(false);
    JvmCheck.run(report, ManagementFactory.getRuntimeMXBean().getInputArguments());
    Settings settings = settings(report);
    if (settings != null) {
      RequestedDrivers requested = RequestedDrivers.of(settings);
      List<String> ports =
          new RdmaCheck(report, new SystemFiles(Path.of("/")), requested).run(settings);
      new DriverCheck(report, requested).run(settings, ports);
      new RailCheck(report, requested).run(settings, ports);
    }
    OutputFields all = report.finish();
    if (json) {
      out.println(all.toJson());
    }
    System.exit(report.isHealthy() ? 0 : 1);
  }

  private static @Nullable Settings settings(DoctorReport report) {
    Handler misspellings =
        new StreamHandler() {
          @Override
          public void publish(LogRecord record) {
            if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
              report.badSetting(Severity.WARNING, new SimpleFormatter().formatMessage(record));
            }
          }
        };
    LOG.addHandler(misspellings);
    try {
      Settings settings = NodeAccess.get().settings(NodeConfig.defaults());
      Map<String, String> given = new TreeMap<>(settings.given());
      given.computeIfPresent("secret", (_, _) -> "(hidden)");
      given.computeIfPresent("tls.password", (_, _) -> "(hidden)");
      report.put("settings", given);
      List<String> lines =
          given.entrySet().stream().map(each -> each.getKey() + " = " + each.getValue()).toList();
      report.section("Settings", lines.isEmpty() ? List.of("all are at their defaults") : lines);
      return settings;
    } catch (IllegalArgumentException e) {
      report.badSetting(Severity.PROBLEM, String.valueOf(e.getMessage()));
      return null;
    } finally {
      LOG.removeHandler(misspellings);
    }
  }
}
