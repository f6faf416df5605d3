package io.nm4j.benchmarks.model;

/** What a value counts, and which way is better. */
public enum Unit {
  NANOSECONDS("ns", false),
  MILLISECONDS("ms", false),
  BYTES("B", false),
  MILLIONS_PER_SECOND("M/s", true),
  GIGABYTES_PER_SECOND("GB/s", true);

  private final String symbol;
  private final boolean moreIsBetter;

  Unit(String symbol, boolean moreIsBetter) {
    this.symbol = symbol;
    this.moreIsBetter = moreIsBetter;
  }

  public String symbol() {
    return symbol;
  }

  public boolean moreIsBetter() {
    return moreIsBetter;
  }
}
