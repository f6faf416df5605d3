package io.nm4j.cli;

import io.nm4j.core.setting.Units;
import java.time.Duration;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Reads an option that takes a time. */
final class TimeOption {
  private TimeOption() {}

  /** A bare number is seconds, as it is for mpirun, timeout and ping. */
  static Duration parse(CommandSpec command, String option, String text) {
    try {
      return Units.duration(text.strip().matches("[\\d.]+") ? text + "s" : text);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(
          command.commandLine(),
          "bad value \"%s\" for %s: %s".formatted(text, option, e.getMessage()),
          e);
    }
  }
}
