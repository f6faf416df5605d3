package io.nm4j.integration.soak;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Keeps two resident processes busy on one gate, round after round. In each round a visitor joins
 * them, all three send to each other while one or another is stopped, and the visitor is killed.
 * Then the residents come to rest, and are measured.
 *
 * <p>The seed decides the messages, the calls and the faults, though not how threads interleave.
 */
public final class Soak {
  /** Peers with a lower name last the whole run. */
  static final int RESIDENTS = 2;

  private static final int LEAST_ROUNDS = 2;
  private static final int PEER_TIMEOUT_SECONDS = 20;

  private final String path;
  private final SplittableRandom random;
  private final List<List<Sample>> samples = List.of(new ArrayList<>(), new ArrayList<>());
  private int stops;

  private Soak(String path, long seed) {
    this.path = path;
    random = new SplittableRandom(seed);
  }

  /** Takes a path as {@link #run} does, the minutes, and perhaps a seed. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    long seed = arguments.length > 2 ? Long.parseLong(arguments[2]) : System.currentTimeMillis();
    run(arguments[0], Duration.ofSeconds(Math.round(60 * Double.parseDouble(arguments[1]))), seed);
  }

  /**
   * Throws {@link AssertionError} at the first broken promise.
   *
   * @param path {@code shm}, {@code tcp}, or values of {@code ib.device} that the peers take in
   *     turn, with commas between
   */
  static void run(String path, Duration length, long seed)
      throws IOException, InterruptedException {
    System.out.printf("%s: soaking for %d s with seed %d%n", path, length.toSeconds(), seed);
    new Soak(path, seed).run(length);
  }

  private void run(Duration length) throws IOException, InterruptedException {
    long start = System.nanoTime();
    int rounds = 0;
    try (Child first = spawn(0);
        Child second = spawn(1)) {
      List<Child> residents = List.of(first, second);
      second.ask("dial 0 " + first.url());
      while (rounds < LEAST_ROUNDS || System.nanoTime() - start < length.toNanos()) {
        round(rounds++, residents, length);
        for (Child resident : residents) {
          Sample sample = Sample.parse(resident.ask("measure"));
          samples.get(resident.name).add(sample);
          System.out.printf("%s: round %d, peer %d: %s%n", path, rounds, resident.name, sample);
        }
      }
      tell(residents, "close");
    }
    samples.forEach(Sample::requireFlat);
    System.out.printf(
        "%s: passed in %d s: %d messages checked by the residents, %d peers killed, %d stopped%n",
        path,
        Duration.ofNanos(System.nanoTime() - start).toSeconds(),
        samples.stream().mapToLong(own -> own.getLast().messages()).sum(),
        rounds,
        stops);
  }

  private void round(int round, List<Child> residents, Duration length)
      throws IOException, InterruptedException {
    try (Child visitor = spawn(RESIDENTS + round)) {
      List<Child> all = List.of(residents.get(0), residents.get(1), visitor);
      visitor.ask("dial 0 " + residents.get(0).url());
      residents.get(1).ask("dial " + visitor.name + " " + visitor.url());
      tell(all, "start " + round + " " + random.nextLong());
      for (int turns = 1 + random.nextInt(4); turns > 0; turns--) {
        Thread.sleep(random.nextLong(3000));
        // The software HCA stops with its process, which so looks dead.
        if (!path.startsWith("soft") && random.nextBoolean()) {
          boolean pastTheTimeout = length.toMinutes() >= 5 && random.nextInt(24) == 0;
          stop(
              all.get(random.nextInt(all.size())),
              pastTheTimeout ? 1200L * PEER_TIMEOUT_SECONDS : random.nextLong(1000));
        }
        tell(all, "advance");
      }
      tell(residents, "doom " + visitor.name);
      if (random.nextBoolean()) {
        visitor.signal("STOP");
      }
    }
    tell(residents, "mourn");
    tell(residents, "advance");
    tell(residents, "finish");
    tell(residents, "rest");
  }

  private void stop(Child child, long millis) throws IOException, InterruptedException {
    stops++;
    child.signal("STOP");
    Thread.sleep(millis);
    child.signal("CONT");
  }

  /** Every other peer has so little room that its senders starve. */
  private Child spawn(int name) throws IOException {
    Map<String, String> settings = new HashMap<>();
    settings.put("peer.timeout", PEER_TIMEOUT_SECONDS + "s");
    if (path.equals("shm") || path.equals("tcp")) {
      settings.put("drivers", path);
    } else {
      String[] devices = path.split(",", -1);
      settings.putAll(Map.of("drivers", "ibverbs", "ib.device", devices[name % devices.length]));
    }
    if (name % 2 == 1) {
      settings.putAll(
          Map.of(
              "tag.window",
              "48k",
              "gate.budget",
              "64k",
              "shm.ring",
              "64k",
              "ib.memory",
              "512k",
              "spin",
              "0"));
    }
    return new Child(name, settings);
  }

  private static void tell(List<Child> children, String command)
      throws IOException, InterruptedException {
    for (Child child : children) {
      child.ask(command);
    }
  }
}
