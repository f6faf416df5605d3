package io.nm4j.benchmarks.guest;

import static io.nm4j.benchmarks.guest.Row.BANDWIDTH;
import static io.nm4j.benchmarks.guest.Row.LATENCY;
import static io.nm4j.benchmarks.guest.Row.RATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The program that runs in the guest. It warms one pair of JVMs up, and then lets the contenders
 * take turns. Its arguments are the names of {@link Row}s and the flags below.
 */
final class Rounds {
  static final String SMOKE = "--smoke";
  static final String WITH_UCX = "--ucx";

  /** Starts a line of output that goes on with a row, a contender and a figure, between tabs. */
  static final String RESULT = "result\t";

  static final String NM4J = "nm4j";
  static final String NM4J_ALLOCATED = "nm4j allocated";
  static final String NM4J_ORDINARY = "nm4j ordinary";
  static final String SEND_LAT = "ib_send_lat";
  static final String SEND_BW = "ib_send_bw";
  static final String READ_BW = "ib_read_bw";
  static final String UCX = "UCX";

  private static final int MOST_ROUNDS = 7;
  private static final Duration WARM_UP = Duration.ofSeconds(85);
  private static final Duration MEASURING = Duration.ofSeconds(65);
  private static final Duration SETTLING = Duration.ofSeconds(10);

  private final List<String> arguments;
  private final Client client;
  private final boolean smoke;

  private Rounds(List<String> arguments, Client client) {
    this.arguments = arguments;
    this.client = client;
    smoke = arguments.contains(SMOKE);
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (Client client = new Client()) {
      Rounds rounds = new Rounds(List.of(arguments), client);
      rounds.warmUp();
      rounds.measure();
    }
  }

  private List<Contender> contenders() {
    Tools tools = new Tools();
    int trips = count(3000);
    int small = count(6000);
    int large = count(24);
    return Stream.of(
            new Contender(LATENCY, NM4J, rehearsed(() -> client.latency(trips))),
            new Contender(LATENCY, SEND_LAT, () -> tools.perftest(SEND_LAT, LATENCY, trips)),
            new Contender(LATENCY, UCX, () -> tools.ucx("tag_lat", LATENCY, trips)),
            new Contender(RATE, NM4J, () -> client.small(25 * small)),
            new Contender(RATE, SEND_BW, () -> tools.perftest(SEND_BW, RATE, small)),
            new Contender(RATE, UCX, () -> tools.ucx("tag_bw", RATE, small)),
            new Contender(BANDWIDTH, NM4J_ALLOCATED, () -> client.allocated(large)),
            new Contender(BANDWIDTH, READ_BW, () -> tools.perftest(READ_BW, BANDWIDTH, large)),
            new Contender(BANDWIDTH, NM4J_ORDINARY, () -> client.ordinary(large)),
            new Contender(BANDWIDTH, UCX, () -> tools.ucx("tag_bw", BANDWIDTH, large)))
        .filter(contender -> arguments.contains(contender.row().name()))
        .filter(contender -> !contender.name().equals(UCX) || arguments.contains(WITH_UCX))
        .toList();
  }

  /** perftest takes no fewer than five. */
  private int count(int full) {
    return smoke ? Math.max(5, full / 200) : full;
  }

  /** Runs a round twice, in case the other rounds made a JVM throw compiled code away. */
  private Contender.Round rehearsed(Contender.Round round) {
    return () -> {
      round.run();
      settle();
      return round.run();
    };
  }

  /**
   * A JVM's compilers share its one processor with a thread that spins, so each burst is followed
   * by a rest. Every pass takes every path, so that what is compiled stays valid.
   */
  private void warmUp() throws IOException, InterruptedException {
    long end = System.nanoTime() + WARM_UP.toNanos();
    for (int pass = 1; !smoke && System.nanoTime() < end; pass++) {
      int scale = Math.min(pass * pass, 16);
      client.rehearseLargeMessages(40);
      client.allocated(1);
      client.ordinary(1);
      client.small(4000 * scale);
      client.latency(400 * scale);
      if (pass == 1) {
        // Starting a program loads classes, and that too can undo compiled code.
        new Tools().perftest(SEND_BW, RATE, 5);
      }
      System.out.println("warm-up pass " + pass);
      settle();
    }
  }

  private void measure() throws IOException, InterruptedException {
    List<Contender> contenders = contenders();
    long end = System.nanoTime() + MEASURING.toNanos();
    for (int round = 1; round <= (smoke ? 1 : MOST_ROUNDS) && System.nanoTime() < end; round++) {
      System.out.println("round " + round);
      for (Contender contender : contenders) {
        settle();
        Row row = contender.row();
        double figure = row.figure(contender.round().run());
        if (Double.isFinite(figure)) {
          System.out.println(RESULT + row + "\t" + contender.name() + "\t" + figure);
        }
      }
    }
    if (arguments.contains(BANDWIDTH.name())) {
      client.checkLargeMessages();
    }
  }

  /** Waits until both processors are idle, so that no round pays for another's compiling. */
  private void settle() throws IOException, InterruptedException {
    long end = System.nanoTime() + SETTLING.toNanos();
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
