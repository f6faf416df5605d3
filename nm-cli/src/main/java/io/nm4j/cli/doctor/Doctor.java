package io.nm4j.cli.doctor;

import io.nm4j.NodeConfig;
import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.cli.report.Json;
import io.nm4j.core.setting.Settings;
import io.nm4j.sibling.NodeAccess;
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
    Chart chart = new Chart(json ? new PrintWriter(Writer.nullWriter()) : out);
    LOG.setUseParentHandlers(false);
    JvmCheck.run(chart, ManagementFactory.getRuntimeMXBean().getInputArguments());
    Settings settings = settings(chart);
    if (settings != null) {
      Wishes wishes = Wishes.of(settings);
      List<String> ports = new RdmaCheck(chart, new Machine(Path.of("/")), wishes).run(settings);
      new DriverCheck(chart, wishes).run(settings, ports);
    }
    Json all = chart.conclude();
    if (json) {
      out.println(all);
    }
    System.exit(chart.isHealthy() ? 0 : 1);
  }

  private static @Nullable Settings settings(Chart chart) {
    Handler misspellings = new Warnings(chart);
    LOG.addHandler(misspellings);
    try {
      Settings settings = NodeAccess.settings(NodeConfig.defaults());
      Map<String, String> given = new TreeMap<>(settings.given());
      given.computeIfPresent("secret", (_, _) -> "(hidden)");
      chart.put("settings", given);
      List<String> lines =
          given.entrySet().stream().map(each -> each.getKey() + " = " + each.getValue()).toList();
      chart.section("Settings", lines.isEmpty() ? List.of("all are at their defaults") : lines);
      return settings;
    } catch (IllegalArgumentException e) {
      chart.add(
          Finding.of(Severity.PROBLEM, String.valueOf(e.getMessage()), "correct that setting"));
      return null;
    } finally {
      LOG.removeHandler(misspellings);
    }
  }

  private static final class Warnings extends Handler {
    private final Chart chart;

    Warnings(Chart chart) {
      this.chart = chart;
    }

    @Override
    public void publish(LogRecord record) {
      if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
        chart.add(
            Finding.of(
                Severity.WARNING,
                new SimpleFormatter().formatMessage(record),
                "correct that setting"));
      }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
