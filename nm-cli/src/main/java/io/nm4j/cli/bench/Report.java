package io.nm4j.cli.bench;

import io.nm4j.cli.report.OutputFields;
import io.nm4j.core.setting.Units;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeSet;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of a benchmark, for people and for programs.
 *
 * @param count the messages, round trips or reductions of the timed rounds
 * @param nanosEach the mean time of one of them in each round, in ascending order
 * @param floors null between two hosts
 * @param counters how each side's counters grew over the timed rounds
 */
record Report(
    BenchPlan plan,
    int size,
    String driver,
    long count,
    List<Double> nanosEach,
    Histogram roundTrips,
    @Nullable Floors floors,
    List<SortedMap<String, Long>> counters) {

  /** In nanoseconds. */
  record Floors(double before, double after) {
    boolean agree() {
      return Math.max(before, after) < 1.5 * Math.min(before, after);
    }
  }

  String toText() {
    var text = new StringBuilder();
    text.append(
        format(
            "%s of %s over %s, api %s%n",
            lower(plan.measure()), Units.formatSize(size), driver, lower(plan.api())));
    String figure = isLatency() ? "%.0f" : "%.3g";
    text.append(
        format(
            "  " + figure + " %s%s (median of %d rounds; " + figure + " to " + figure + ")%n",
            median(),
            unit(),
            !isLatency() ? "" : plan.api() == BenchPlan.Api.ALLREDUCE ? " a call" : " one way",
            nanosEach.size(),
            least(),
            most()));
    if (isLatency()) {
      text.append(
          format(
              "  p50 %.0f ns, p99 %.0f ns, p99.9 %.0f ns (with a clock read each time)%n",
              percentile(50), percentile(99), percentile(99.9)));
    }
    if (floors != null) {
      text.append(format("  floor %.0f ns before, %.0f ns after", floors.before, floors.after));
      if (!floors.agree()) {
        text.append("; the cores moved or were busy, so run it again");
      } else if (isLatency()) {
        double floor = (floors.before + floors.after) / 2;
        text.append(format("; latency is %.1f times that", median() / floor));
      }
      text.append(format("%n"));
    }
    List<String> sides = floors == null ? List.of("here", "peer") : List.of("rank 0", "rank 1");
    text.append(format("%n  %-32s %14s %14s%n", "counters", sides.get(0), sides.get(1)));
    var names = new TreeSet<String>();
    counters.forEach(rank -> names.addAll(rank.keySet()));
    for (String name : names) {
      text.append(
          format(
              "  %-32s %14d %14d%n",
              name,
              counters.get(0).getOrDefault(name, 0L),
              counters.get(1).getOrDefault(name, 0L)));
    }
    return text.toString();
  }

  String toSweepHeading() {
    String columns =
        isLatency()
            ? format("%12s%12s%12s%12s", "median ns", "p50", "p99", "p99.9")
            : format("%12s%12s", "GB/s", "M/s");
    return format(
        "%s over %s, api %s%n%10s%s%s%n",
        lower(plan.measure()),
        driver,
        lower(plan.api()),
        "size",
        columns,
        floors == null ? "" : "   floors, ns");
  }

  String toSweepLine() {
    double nanos = nanosEach.get(nanosEach.size() / 2);
    String columns =
        isLatency()
            ? format(
                "%12.0f%12.0f%12.0f%12.0f",
                median(), percentile(50), percentile(99), percentile(99.9))
            : format("%12.3f%12.4f", size / nanos, 1000 / nanos);
    String floor = floors == null ? "" : format("%8.0f%5.0f", floors.before, floors.after);
    return format("%10s%s%s%n", Units.formatSize(size), columns, floor);
  }

  String toJson() {
    OutputFields json =
        new OutputFields()
            .with("measure", plan.measure())
            .with("api", plan.api())
            .with("driver", driver)
            .with("size", size)
            .with("count", count)
            .with("unit", unit())
            .withNumber("median", "%.6g", median())
            .withNumber("min", "%.6g", least())
            .withNumber("max", "%.6g", most());
    if (isLatency()) {
      json.withNumber("p50", "%.1f", percentile(50))
          .withNumber("p99", "%.1f", percentile(99))
          .withNumber("p999", "%.1f", percentile(99.9));
    }
    if (floors != null) {
      json.withNumber("floorBeforeNs", "%.1f", floors.before)
          .withNumber("floorAfterNs", "%.1f", floors.after)
          .with("floorsAgree", floors.agree());
    }
    return json.with("counters", counters).toJson() + "\n";
  }

  private boolean isLatency() {
    return plan.measure() == BenchPlan.Measure.LATENCY;
  }

  private String unit() {
    return switch (plan.measure()) {
      case LATENCY -> "ns";
      case RATE -> "M messages/s";
      case BANDWIDTH -> "GB/s";
    };
  }

  private double inUnit(double nanos) {
    return switch (plan.measure()) {
      case LATENCY -> plan.api() == BenchPlan.Api.ALLREDUCE ? nanos : nanos / 2;
      case RATE -> 1000 / nanos;
      case BANDWIDTH -> size / nanos;
    };
  }

  double median() {
    return inUnit(nanosEach.get(nanosEach.size() / 2));
  }

  private double least() {
    return Math.min(inUnit(nanosEach.getFirst()), inUnit(nanosEach.getLast()));
  }

  private double most() {
    return Math.max(inUnit(nanosEach.getFirst()), inUnit(nanosEach.getLast()));
  }

  private double percentile(double percent) {
    return inUnit((double) roundTrips.getValueAtPercentile(percent));
  }

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
