package io.nm4j.cli.doctor;

import io.nm4j.cli.doctor.Finding.Severity;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.setting.Units;
import java.util.List;
import java.util.Set;

/**
 * Which drivers the settings ask for, which decides how much it matters when one cannot run.
 *
 * @param listed the {@code drivers} setting
 * @param given the names of the settings that the user gave
 */
record RequestedDrivers(List<String> listed, Set<String> given) {
  static final List<String> DRIVERS = DriverNames.ALL;

  static RequestedDrivers of(Settings settings) {
    return new RequestedDrivers(
        Units.words(settings.given().getOrDefault("drivers", "auto")), settings.given().keySet());
  }

  boolean allows(String driver) {
    return listed.contains("auto") || listed.contains(driver);
  }

  /** Whether the user listed the driver by name or gave one of its settings. */
  boolean expects(String driver) {
    String prefix = driver.equals(DriverNames.IBVERBS) ? "ib." : driver + ".";
    return listed.contains(driver)
        || (allows(driver) && given.stream().anyMatch(name -> name.startsWith(prefix)));
  }

  /** The severity of a finding that limits a driver. Only a failure to start is a problem. */
  Severity severityOfLimitation(String driver) {
    return allows(driver) ? Severity.WARNING : Severity.NOTE;
  }
}
