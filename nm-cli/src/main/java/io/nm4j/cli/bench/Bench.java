package io.nm4j.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The program of both ranks. It warms up, times a few equal rounds between two readings of the
 * {@link Floor}, and checks the payloads. Rank 0 keeps the clock, and decides how long a round is.
 */
public final class Bench {
  private static final int ROUNDS = 9;
  private static final int CHECKED_BYTES = 4 << 20;
  private static final int MOST_WARM_UPS = 10;
  private static final int MAX_COUNT = 1 << 30;

  private final World world;
  private final Plan plan;
  private final Payloads payloads;
  private final Stopwatch stopwatch = new Stopwatch();
  private final Workload workload;
  private final boolean latency;

  private Bench(World world, Plan plan) {
    this.world = world;
    this.plan = plan;
    payloads = new Payloads((int) plan.size());
    latency = plan.measure() == Plan.Measure.LATENCY;
    workload =
        latency
            ? new PingPong(world, plan.api(), payloads, stopwatch)
            : new OneWay(world, plan.api(), payloads);
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (World world = World.join()) {
      new Bench(world, Plan.parse(arguments)).run();
    }
  }

  private void run() throws IOException, InterruptedException {
    var floor = new Floor(world);
    var _ = floor.measure();
    int count = warmUp();
    stopwatch.laps.reset();

    double floorBefore = floor.measure();
    SortedMap<String, Long> before = world.node().counters();
    double[] nanosEach = new double[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
      nanosEach[i] = (double) round(count, false) / count;
    }
    String counted = growth(before, world.node().counters());
    // Percentiles cost a clock read for each round trip, so they have rounds of their own.
    for (int i = 0; latency && i < ROUNDS / 2; i++) {
      round(count, true);
    }
    double floorAfter = floor.measure();

    // Last, so that the compiler has not seen the checking branches while the clock runs.
    payloads.check(true);
    round(Math.clamp(CHECKED_BYTES / Math.max(1, plan.size()), 4, 1024), false);

    List<byte[]> counters =
        Objects.requireNonNull(world.gather(counted.getBytes(UTF_8), 0).block());
    if (world.rank() == 0) {
      Arrays.sort(nanosEach);
      var report =
          new Report(
              plan,
              world.gate(1).driver(),
              (long) ROUNDS * count,
              Arrays.stream(nanosEach).boxed().toList(),
              stopwatch.laps,
              floorBefore,
              floorAfter,
              counters.stream().map(Bench::parseGrowth).toList());
      System.out.print(plan.json() ? report.toJson() : report.toText());
    }
  }

  /**
   * Runs many short rounds, so that their starts and ends are compiled too, until the compiler has
   * left the cores to the two ranks. Returns the count, a power of two, that gives a measured round
   * its share of the time.
   */
  private int warmUp() {
    long time = plan.time().toNanos();
    long share = time / (latency ? ROUNDS + ROUNDS / 2 : ROUNDS);
    long start = System.nanoTime();
    var compiler = new CompilerWatch();
    int count = 4;
    for (int i = 0; ; i++) {
      long nanos = round(count, i % 4 == 3);
      long elapsed = System.nanoTime() - start;
      boolean compiling = anyRank(compiler.isBusy());
      if (!agree(elapsed < time || (compiling && elapsed < MOST_WARM_UPS * time))) {
        while (agree(count < MAX_COUNT && nanos < share * 2 / 3)) {
          count *= 2;
          nanos = round(count, false);
        }
        return count;
      }
      count *= agree(count < MAX_COUNT && nanos < share / 16) ? 2 : 1;
    }
  }

  private long round(int count, boolean laps) {
    stopwatch.turn(laps && world.rank() == 0);
    world.barrier().block();
    long start = System.nanoTime();
    workload.run(count);
    return System.nanoTime() - start;
  }

  private boolean anyRank(boolean answer) {
    int[] mine = {answer ? 1 : 0};
    return Objects.requireNonNull(world.allReduce(mine, Op.MAX).block())[0] == 1;
  }

  /** Rank 0's answer, on both ranks. */
  private boolean agree(boolean answer) {
    return Objects.requireNonNull(world.broadcast(new byte[answer ? 1 : 0], 0).block()).length == 1;
  }

  private static String growth(Map<String, Long> before, Map<String, Long> after) {
    return after.entrySet().stream()
        .filter(counter -> counter.getValue() > before.getOrDefault(counter.getKey(), 0L))
        .map(c -> c.getKey() + "=" + (c.getValue() - before.getOrDefault(c.getKey(), 0L)))
        .collect(Collectors.joining("\n"));
  }

  private static SortedMap<String, Long> parseGrowth(byte[] text) {
    var counters = new TreeMap<String, Long>();
    new String(text, UTF_8)
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(pair -> counters.put(pair[0], Long.parseLong(pair[1])));
    return counters;
  }
}
