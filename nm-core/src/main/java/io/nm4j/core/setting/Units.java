package io.nm4j.core.setting;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes sizes, times and the like. Bad text throws {@link IllegalArgumentException}. */
public final class Units {
  private static final Pattern QUANTITY =
      Pattern.compile("(\\d[\\d_]{0,30}(?:\\.\\d{1,18})?)\\h*(\\p{L}*)");
  private static final Pattern SEPARATOR = Pattern.compile("[,\\s]+");
  private static final List<String> SIZES = List.of("B", "KiB", "MiB", "GiB", "TiB");

  /** Any number of this many digits fits a long. */
  private static final int LONG_DIGITS = 18;

  private Units() {}

  /** Reads {@code 4096}, {@code 64k} or {@code 1.5 MiB}. Every unit is a power of 1024. */
  public static long size(String text) {
    return quantity(
        text,
        unit ->
            switch (unit) {
              case "", "b", "byte", "bytes" -> 1;
              case "k", "kb", "kib" -> 1L << 10;
              case "m", "mb", "mib" -> 1L << 20;
              case "g", "gb", "gib" -> 1L << 30;
              case "t", "tb", "tib" -> 1L << 40;
              default -> throw new IllegalArgumentException("the unit must be B, KiB, MiB or GiB");
            });
  }

  /** Reads a whole number; {@code 64k} is 65,536. */
  public static long count(String text) {
    if (text.contains(".")) {
      throw new IllegalArgumentException("it is not a whole number");
    }
    return size(text);
  }

  /** Reads {@code 500ms} or {@code 1.5 s}. Only zero may go without a unit. */
  public static Duration duration(String text) {
    if (text.strip().equals("0")) {
      return Duration.ZERO;
    }
    return Duration.ofNanos(
        quantity(
            text,
            unit ->
                switch (unit) {
                  case "ns" -> 1;
                  case "us", "µs", "μs" -> 1_000;
                  case "ms", "millis" -> 1_000_000;
                  case "s", "sec", "secs", "second", "seconds" -> 1_000_000_000;
                  case "m", "min", "mins", "minute", "minutes" -> 60_000_000_000L;
                  case "h", "hour", "hours" -> 3_600_000_000_000L;
                  default ->
                      throw new IllegalArgumentException("it needs a unit: us, ms, s, min or h");
                }));
  }

  static boolean flag(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw new IllegalArgumentException("it is neither");
    };
  }

  public static List<String> words(String text) {
    return SEPARATOR
        .splitAsStream(text.toLowerCase(Locale.ROOT))
        .filter(word -> !word.isEmpty())
        .toList();
  }

  /** Writes a size exactly, in the largest unit that divides it. */
  public static String formatSize(long bytes) {
    int unit = bytes == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(bytes) / 10, SIZES.size() - 1);
    return (bytes >> (10 * unit)) + " " + SIZES.get(unit);
  }

  /** Writes a time exactly, in the largest unit that divides it. */
  public static String formatDuration(Duration time) {
    long nanos = time.toNanos();
    if (nanos % 1_000_000_000 == 0) {
      long seconds = time.toSeconds();
      return seconds != 0 && seconds % 3600 == 0 ? time.toHours() + " h" : seconds + " s";
    }
    if (nanos % 1_000_000 == 0) {
      return time.toMillis() + " ms";
    }
    return nanos % 1_000 == 0 ? nanos / 1_000 + " us" : nanos + " ns";
  }

  private static long quantity(String text, ToLongFunction<String> scale) {
    Matcher parts = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new IllegalArgumentException("it is not a number of zero or more");
    }
    String number = parts.group(1).replace("_", "");
    long unit = scale.applyAsLong(parts.group(2));
    try {
      // Initialising BigDecimal takes tens of milliseconds, which the defaults must not cost.
      if (number.length() <= LONG_DIGITS && !number.contains(".")) {
        return Math.multiplyExact(Long.parseLong(number), unit);
      }
      return new BigDecimal(number)
          .multiply(BigDecimal.valueOf(unit))
          .setScale(0, RoundingMode.HALF_UP)
          .longValueExact();
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException("it is too large", e);
    }
  }
}
