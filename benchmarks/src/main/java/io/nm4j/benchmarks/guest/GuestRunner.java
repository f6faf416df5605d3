package io.nm4j.benchmarks.guest;

import static io.nm4j.benchmarks.guest.GuestRow.BANDWIDTH;
import static io.nm4j.benchmarks.guest.GuestRow.LATENCY;
import static io.nm4j.benchmarks.guest.GuestRow.RATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The program that runs in the guest. It warms up one pair of JVMs, and then interleaves the rounds
 * of nm4j, perftest and UCX. Its arguments are names of {@link GuestRow}s and the flags below.
 */
final class GuestRunner {
  static final String SMOKE = "--smoke";
  static final String WITH_UCX = "--ucx";

  /** The prefix of a result line, whose fields are a row, a contender and a value. */
  static final String RESULT = "result\t";

  static final String NM4J = "nm4j";
  static final String NM4J_ALLOCATED = "nm4j allocated";
  static final String NM4J_ORDINARY = "nm4j ordinary";
  static final String SEND_LAT = "ib_send_lat";
  static final String SEND_BW = "ib_send_bw";
  static final String READ_BW = "ib_read_bw";
  static final String UCX = "UCX";

  private static final int MAX_ROUNDS = 7;
  private static final Duration WARM_UP = Duration.ofSeconds(85);
  private static final Duration MEASURING = Duration.ofSeconds(65);
  private static final Duration MAX_IDLE_WAIT = Duration.ofSeconds(10);

  /** Moves some messages, and returns the nanoseconds for each, or NaN if its clock failed. */
  private interface Round {
    double run() throws IOException, InterruptedException;
  }

  private record Case(GuestRow row, String name, Round round) {}

  private final List<String> arguments;
  private final Client client;
  private final boolean smoke;

  private GuestRunner(List<String> arguments, Client client) {
    this.arguments = arguments;
    this.client = client;
    smoke = arguments.contains(SMOKE);
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (Client client = new Client()) {
      GuestRunner rounds = new GuestRunner(List.of(arguments), client);
      rounds.warmUp();
      rounds.measure();
    }
  }

  private List<Case> benchmarks() {
    PerftestRunner tools = new PerftestRunner();
    int trips = count(3000);
    int small = count(6000);
    int large = count(24);
    return Stream.of(
            new Case(LATENCY, NM4J, afterWarmUpRound(() -> client.latency(trips))),
            new Case(LATENCY, SEND_LAT, () -> tools.perftest(SEND_LAT, LATENCY, trips)),
            new Case(LATENCY, UCX, () -> tools.ucx("tag_lat", LATENCY, trips)),
            new Case(RATE, NM4J, () -> client.small(25 * small)),
            new Case(RATE, SEND_BW, () -> tools.perftest(SEND_BW, RATE, small)),
            new Case(RATE, UCX, () -> tools.ucx("tag_bw", RATE, small)),
            new Case(BANDWIDTH, NM4J_ALLOCATED, () -> client.allocated(large)),
            new Case(BANDWIDTH, READ_BW, () -> tools.perftest(READ_BW, BANDWIDTH, large)),
            new Case(BANDWIDTH, NM4J_ORDINARY, () -> client.ordinary(large)),
            new Case(BANDWIDTH, UCX, () -> tools.ucx("tag_bw", BANDWIDTH, large)))
        .filter(benchmark -> arguments.contains(benchmark.row().name()))
        .filter(benchmark -> !benchmark.name().equals(UCX) || arguments.contains(WITH_UCX))
        .toList();
  }

  /** perftest needs at least five iterations. */
  private int count(int full) {
    return smoke ? Math.max(5, full / 200) : full;
  }

  /** Runs a round twice, in case the other rounds made a JVM deoptimise its code. */
  private Round afterWarmUpRound(Round round) {
    return () -> {
      round.run();
      awaitIdleProcessors();
      return round.run();
    };
  }

  /**
   * A JVM's compiler shares one processor with a spinning thread, so each pass is followed by idle
   * time. Every pass runs every workload, so that compiled code is not deoptimised later.
   */
  private void warmUp() throws IOException, InterruptedException {
    long end = System.nanoTime() + WARM_UP.toNanos();
    for (int pass = 1; !smoke && System.nanoTime() < end; pass++) {
      int scale = Math.min(pass * pass, 16);
      client.warmUpLargeMessages(40);
      client.allocated(1);
      client.ordinary(1);
      client.small(4000 * scale);
      client.latency(400 * scale);
      if (pass == 1) {
        // Starting a process loads classes, which can also cause deoptimisation.
        new PerftestRunner().perftest(SEND_BW, RATE, 5);
      }
      System.out.println("warm-up pass " + pass);
      awaitIdleProcessors();
    }
  }

  private void measure() throws IOException, InterruptedException {
    List<Case> benchmarks = benchmarks();
    long end = System.nanoTime() + MEASURING.toNanos();
    for (int round = 1; round <= (smoke ? 1 : MAX_ROUNDS) && System.nanoTime() < end; round++) {
      System.out.println("round " + round);
      for (Case benchmark : benchmarks) {
        awaitIdleProcessors();
        GuestRow row = benchmark.row();
        double figure = row.quantity.of(benchmark.round().run(), row.size);
        if (Double.isFinite(figure)) {
          System.out.println(RESULT + row + "\t" + benchmark.name() + "\t" + figure);
        }
      }
    }
    if (arguments.contains(BANDWIDTH.name())) {
      client.checkLargeMessages();
    }
  }

  /** Waits until both processors are idle, so that no JIT compilation runs during a round. */
  private void awaitIdleProcessors() throws IOException, InterruptedException {
    long end = System.nanoTime() + MAX_IDLE_WAIT.toNanos();
    long before;
    long after = busyTicks();
    do {
      before = after;
      Thread.sleep(100);
      after = busyTicks();
    } while (!smoke && after - before > 3 && System.nanoTime() < end);
  }

  /** Hundredths of a second that the processors have spent on programs and in the kernel. */
  private static long busyTicks() throws IOException {
    String[] total = Files.readAllLines(Path.of("/proc/stat")).getFirst().split(" +", -1);
    return Stream.of(total).skip(1).limit(3).mapToLong(Long::parseLong).sum();
  }
}
