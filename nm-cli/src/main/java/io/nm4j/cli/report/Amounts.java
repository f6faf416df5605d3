package io.nm4j.cli.report;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Writes amounts for people: rounded, and alike in every locale. */
public final class Amounts {
  private static final List<String> SIZES = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  private Amounts() {}

  public static String size(long bytes) {
    int unit = bytes <= 0 ? 0 : (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
    return rounded(bytes / (double) (1L << (10 * unit))) + " " + SIZES.get(unit);
  }

  public static String time(Duration time) {
    long nanos = time.toNanos();
    if (nanos < 1_000_000) {
      return rounded(nanos / 1e3) + " us";
    }
    return nanos < 1_000_000_000 ? rounded(nanos / 1e6) + " ms" : rounded(nanos / 1e9) + " s";
  }

  /** Such as "1 gate" or "2 gates". */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  private static String rounded(double value) {
    return String.format(Locale.ROOT, value < 100 ? "%.1f" : "%.0f", value).replace(".0", "");
  }
}
