package io.nm4j.cli;

import io.nm4j.core.setting.Units;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What the commands share: the layout of their help, and how they reject a bad argument. */
@Command(sortOptions = false, abbreviateSynopsis = true)
abstract class Subcommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  CommandSpec spec;

  /** The error that ends the tool with status 2. */
  ParameterException usageError(@Nullable String message) {
    return new ParameterException(spec.commandLine(), message);
  }

  void require(boolean condition, String message) {
    if (!condition) {
      throw usageError(message);
    }
  }

  boolean wasGiven(String option) {
    return spec.commandLine().getParseResult().hasMatchedOption(option);
  }

  <T> T parse(String option, String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw usageError("bad value \"%s\" for %s: %s".formatted(text, option, e.getMessage()));
    }
  }

  /** A bare number is seconds, as it is for mpirun, timeout and ping. */
  Duration parseTime(String option, String text) {
    return parse(option, text, t -> Units.duration(t.strip().matches("[\\d.]+") ? t + "s" : t));
  }
}
