package io.nm4j.benchmarks.report;

import io.nm4j.core.setting.Units;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Prints figures with no more digits than a benchmark has. */
public final class Numbers {
  private static final MathContext DIGITS = new MathContext(3, RoundingMode.HALF_UP);

  private Numbers() {}

  public static String brief(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString()
        : Double.toString(value);
  }

  public static String size(long bytes) {
    return bytes == 0 ? "" : Units.formatSize(bytes);
  }
}
