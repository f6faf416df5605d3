package io.nm4j.cli.bench;

import io.nm4j.ranks.World;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The program that both processes of a benchmark run. For each size it warms up, and times equal
 * rounds between two readings of the {@link LatencyFloor}. Then it checks the payloads. The leader
 * (rank 0, or the client) measures the time, chooses the length of a round, and prints.
 */
public final class Bench {
  private static final int ROUNDS = 9;
  private static final int MAX_WARM_UPS = 10;
  private static final int MAX_WARM_UPS_AT_LATER_SIZES = 3;
  private static final int MAX_COUNT = 1 << 30;

  private final BenchSession session;
  private final BenchPlan plan;
  private final @Nullable LatencyFloor floor;
  private final JitMonitor compiler = new JitMonitor();
  private final boolean latency;

  /** {@code floor} is null between two hosts, which share no memory. */
  Bench(BenchSession session, BenchPlan plan, @Nullable LatencyFloor floor) {
    this.session = session;
    this.plan = plan;
    this.floor = floor;
    latency = plan.measure() == BenchPlan.Measure.LATENCY;
  }

  /** One of two ranks on this host. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (World world = World.join()) {
      BenchSession session = BenchSession.of(world);
      new Bench(session, BenchPlan.parse(arguments), new LatencyFloor(session)).run();
    }
  }

  void run() throws InterruptedException {
    var _ = run(this::print);
  }

  /** Returns the report of the first size, and prints nothing. */
  Report runQuietly() throws InterruptedException {
    return run((_, _) -> {});
  }

  private Report run(BiConsumer<Report, Boolean> print) throws InterruptedException {
    var _ = readFloor();
    var reports = new ArrayList<Report>();
    for (int size : plan.sizes()) {
      try (WorkloadRunner runner = WorkloadRunner.open(session, plan.measure(), plan.api(), size)) {
        int count = warmUp(runner, reports.isEmpty() ? MAX_WARM_UPS : MAX_WARM_UPS_AT_LATER_SIZES);
        reports.add(measure(runner, size, count));
      }
      if (plan.sweep()) {
        print.accept(reports.getLast(), reports.size() == 1);
      }
    }
    for (int size : plan.sizes()) {
      WorkloadRunner.check(session, plan.measure(), plan.api(), size);
    }
    session.barrier();
    if (!plan.sweep()) {
      print.accept(reports.getFirst(), true);
    }
    return reports.getFirst();
  }

  private Report measure(WorkloadRunner runner, int size, int count) throws InterruptedException {
    runner.roundTrips().reset();
    double floorBefore = readFloor();
    SortedMap<String, Long> before = session.node().counters();
    double[] nanosEach = new double[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
      nanosEach[i] = (double) runner.round(count, false) / count;
    }
    String counted = counterDeltas(before, session.node().counters());
    // Percentiles cost a clock read for each round trip, so they have rounds of their own.
    for (int i = 0; latency && i < ROUNDS / 2; i++) {
      runner.round(count, true);
    }
    double floorAfter = readFloor();
    return new Report(
        plan,
        size,
        session.peer().driver(),
        (long) ROUNDS * count,
        Arrays.stream(nanosEach).sorted().boxed().toList(),
        runner.roundTrips(),
        floor == null ? null : new Report.Floors(floorBefore, floorAfter),
        List.of(parseCounterDeltas(counted), parseCounterDeltas(session.exchange(counted))));
  }

  /**
   * Runs short rounds, so that the code at their start and end is compiled too, until the JIT
   * compiler is idle. Returns the messages per round, a power of two, that fill the planned time.
   */
  private int warmUp(WorkloadRunner runner, int maxPeriods) {
    long time = plan.time().toNanos();
    long share = time / (latency ? ROUNDS + ROUNDS / 2 : ROUNDS);
    long start = System.nanoTime();
    int count = 4;
    for (int i = 0; ; i++) {
      long nanos = runner.round(count, i % 4 == 3);
      long elapsed = System.nanoTime() - start;
      boolean compiling = session.anyTrue(compiler.isBusy());
      if (!session.leaderDecides(elapsed < time || (compiling && elapsed < maxPeriods * time))) {
        while (session.leaderDecides(count < MAX_COUNT && nanos < share * 2 / 3)) {
          count *= 2;
          nanos = runner.round(count, false);
        }
        return count;
      }
      count *= session.leaderDecides(count < MAX_COUNT && nanos < share / 16) ? 2 : 1;
    }
  }

  private double readFloor() throws InterruptedException {
    return floor == null ? Double.NaN : floor.measure();
  }

  private void print(Report report, boolean first) {
    if (!session.leads()) {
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

  private static String counterDeltas(Map<String, Long> before, Map<String, Long> after) {
    return after.entrySet().stream()
        .filter(counter -> counter.getValue() > before.getOrDefault(counter.getKey(), 0L))
        .map(c -> c.getKey() + "=" + (c.getValue() - before.getOrDefault(c.getKey(), 0L)))
        .collect(Collectors.joining("\n"));
  }

  private static SortedMap<String, Long> parseCounterDeltas(String text) {
    var counters = new TreeMap<String, Long>();
    text.lines()
        .map(line -> line.split("=", 2))
        .forEach(entry -> counters.put(entry[0], Long.parseLong(entry[1])));
    return counters;
  }
}
