package io.nm4j.core.setting;

import java.time.Duration;
import java.util.Locale;
import java.util.function.Function;

/**
 * The declaration of one setting. Immutable.
 *
 * @param name such as {@code peer.timeout}
 * @param type what it takes, in words
 * @param fallback the default, as a user would type it
 * @param parser reads stripped text; throws {@link IllegalArgumentException} for a bad value
 */
public record Setting<T>(
    String name, String type, String fallback, String help, Function<String, T> parser) {

  public static Setting<String> text(String name, String fallback, String help) {
    return new Setting<>(name, "text", fallback, help, text -> text);
  }

  public static Setting<NetworkFilter> filter(String name, String fallback, String help) {
    return new Setting<>(
        name,
        "names, patterns and subnets, with ! before those to leave out",
        fallback,
        help,
        NetworkFilter::parse);
  }

  public static Setting<Boolean> flag(String name, String fallback, String help) {
    return new Setting<>(name, "true or false", fallback, help, Units::flag);
  }

  public static Setting<Integer> count(
      String name, String fallback, int min, int max, String help) {
    String type = "a number from " + min + " to " + max;
    return new Setting<>(
        name, type, fallback, help, text -> (int) within(Units.count(text), min, max));
  }

  public static Setting<Long> size(String name, String fallback, long min, long max, String help) {
    String type = "a size from " + Units.formatSize(min) + " to " + Units.formatSize(max);
    return new Setting<>(name, type, fallback, help, text -> within(Units.size(text), min, max));
  }

  public static Setting<Duration> duration(
      String name, String fallback, Duration min, Duration max, String help) {
    String type = "a time from " + Units.formatDuration(min) + " to " + Units.formatDuration(max);
    return new Setting<>(
        name,
        type,
        fallback,
        help,
        text ->
            Duration.ofNanos(within(Units.duration(text).toNanos(), min.toNanos(), max.toNanos())));
  }

  /** The environment variable, such as {@code NM4J_PEER_TIMEOUT}. */
  public String variable() {
    return "NM4J_" + name.toUpperCase(Locale.ROOT).replace('.', '_');
  }

  /**
   * Reads a value.
   *
   * @param source how the user spelled the name, for the error
   * @throws IllegalArgumentException if the value is bad
   */
  public T parse(String source, String text) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "bad value \"%s\" for %s: %s; %s takes %s"
              .formatted(text, source, e.getMessage(), name, type),
          e);
    }
  }

  private static long within(long value, long min, long max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(value < min ? "it is too small" : "it is too large");
    }
    return value;
  }
}
