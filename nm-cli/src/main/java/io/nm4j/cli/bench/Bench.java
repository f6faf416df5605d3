package io.nm4j.cli.bench;

import io.nm4j.ranks.World;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The program of both sides. For each size it warms up, and times a few equal rounds between two
 * readings of the {@link Floor}. Then it checks the payloads. The leader keeps the clock, decides
 * how long a round is, and prints.
 */
public final class Bench {
  private static final int ROUNDS = 9;
  private static final int MOST_WARM_UPS = 10;
  private static final int MOST_WARM_UPS_AT_LATER_SIZES = 3;
  private static final int MAX_COUNT = 1 << 30;

  private final Pair pair;
  private final Plan plan;
  private final @Nullable Floor floor;
  private final CompilerWatch compiler = new CompilerWatch();
  private final boolean latency;

  /** Two hosts have no floor. */
  Bench(Pair pair, Plan plan, @Nullable Floor floor) {
    this.pair = pair;
    this.plan = plan;
    this.floor = floor;
    latency = plan.measure() == Plan.Measure.LATENCY;
  }

  /** One of two ranks on this host. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (World world = World.join()) {
      Pair pair = Pair.of(world);
      new Bench(pair, Plan.parse(arguments), new Floor(pair)).run();
    }
  }

  void run() throws InterruptedException {
    var _ = readFloor();
    var reports = new ArrayList<Report>();
    for (int size : plan.sizes()) {
      try (Trial trial = Trial.open(pair, plan.measure(), plan.api(), size)) {
        int count = warmUp(trial, reports.isEmpty() ? MOST_WARM_UPS : MOST_WARM_UPS_AT_LATER_SIZES);
        reports.add(measure(trial, size, count));
      }
      if (plan.sweep()) {
        print(reports.getLast(), reports.size() == 1);
      }
    }
    for (int size : plan.sizes()) {
      Trial.check(pair, plan.measure(), plan.api(), size);
    }
    pair.meet();
    if (!plan.sweep()) {
      print(reports.getFirst(), true);
    }
  }

  private Report measure(Trial trial, int size, int count) throws InterruptedException {
    trial.laps().reset();
    double floorBefore = readFloor();
    SortedMap<String, Long> before = pair.node().counters();
    double[] nanosEach = new double[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
      nanosEach[i] = (double) trial.round(count, false) / count;
    }
    String counted = growth(before, pair.node().counters());
    // Percentiles cost a clock read for each round trip, so they have rounds of their own.
    for (int i = 0; latency && i < ROUNDS / 2; i++) {
      trial.round(count, true);
    }
    double floorAfter = readFloor();
    return new Report(
        plan,
        size,
        pair.peer().driver(),
        (long) ROUNDS * count,
        Arrays.stream(nanosEach).sorted().boxed().toList(),
        trial.laps(),
        floor == null ? null : new Report.Floors(floorBefore, floorAfter),
        List.of(parseGrowth(counted), parseGrowth(pair.swap(counted))));
  }

  /**
   * Runs many short rounds, so that their starts and ends are compiled too, until the compiler has
   * left the cores to the two sides. Returns the count, a power of two, that gives a measured round
   * its share of the time.
   */
  private int warmUp(Trial trial, int mostTimes) {
    long time = plan.time().toNanos();
    long share = time / (latency ? ROUNDS + ROUNDS / 2 : ROUNDS);
    long start = System.nanoTime();
    int count = 4;
    for (int i = 0; ; i++) {
      long nanos = trial.round(count, i % 4 == 3);
      long elapsed = System.nanoTime() - start;
      boolean compiling = pair.either(compiler.isBusy());
      if (!pair.agree(elapsed < time || (compiling && elapsed < mostTimes * time))) {
        while (pair.agree(count < MAX_COUNT && nanos < share * 2 / 3)) {
          count *= 2;
          nanos = trial.round(count, false);
        }
        return count;
      }
      count *= pair.agree(count < MAX_COUNT && nanos < share / 16) ? 2 : 1;
    }
  }

  private double readFloor() throws InterruptedException {
    return floor == null ? Double.NaN : floor.measure();
  }

  private void print(Report report, boolean first) {
    if (!pair.leads()) {
      return;
    }
    if (plan.json()) {
      System.out.print(report.toJson());
    } else if (plan.sweep()) {
      System.out.print((first ? report.toSweepHeading() : "") + report.toSweepLine());
    } else {
      System.out.print(report.toText());
    }
  }

  private static String growth(Map<String, Long> before, Map<String, Long> after) {
    return after.entrySet().stream()
        .filter(counter -> counter.getValue() > before.getOrDefault(counter.getKey(), 0L))
        .map(c -> c.getKey() + "=" + (c.getValue() - before.getOrDefault(c.getKey(), 0L)))
        .collect(Collectors.joining("\n"));
  }

  private static SortedMap<String, Long> parseGrowth(String text) {
    var counters = new TreeMap<String, Long>();
    text.lines()
        .map(line -> line.split("=", 2))
        .forEach(pair -> counters.put(pair[0], Long.parseLong(pair[1])));
    return counters;
  }
}
