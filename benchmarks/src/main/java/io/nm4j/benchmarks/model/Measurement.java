package io.nm4j.benchmarks.model;

import java.util.Objects;

/**
 * One round of one contender, which is an implementation under test. Rounds with the same row,
 * contender, size and placement are samples of one figure; the report gives their median and range.
 *
 * @param row what is measured, such as {@code shm-latency}; all of a row has one unit
 * @param contender who is measured, such as {@code nm4j decoder} or {@code Aeron}
 * @param size the bytes in a message, or 0 where there is no message
 * @param floorBefore the cache-line latency just before the round in ns, or 0 if none was read
 * @param emulated whether it was taken in the guest; the report shows such values only as ratios
 */
public record Measurement(
    String row,
    String contender,
    long size,
    double value,
    Unit unit,
    double floorBefore,
    double floorAfter,
    boolean emulated) {

  public Measurement {
    Objects.requireNonNull(row, "row");
    Objects.requireNonNull(contender, "contender");
    Objects.requireNonNull(unit, "unit");
    if (!Double.isFinite(value)) {
      throw new IllegalArgumentException("%s of %s is %s".formatted(row, contender, value));
    }
  }

  /** A figure of this host that needs no floor. */
  public static Measurement of(String row, String contender, long size, double value, Unit unit) {
    return new Measurement(row, contender, size, value, unit, 0, 0, false);
  }

  /** A figure from the guest. */
  public static Measurement inGuest(
      String row, String contender, long size, double value, Unit unit) {
    return new Measurement(row, contender, size, value, unit, 0, 0, true);
  }

  public Placement placement() {
    return Placement.of(floorBefore, floorAfter);
  }
}
