import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * The IS kernel of the NAS Parallel Benchmarks: ranks a sequence of random keys ten times, and
 * checks the published verification values. It runs on any number of ranks.
 *
 * <pre>nm4j run -n 4 examples/IntegerSort.java W</pre>
 */
public class IntegerSort {
  static final int ITERATIONS = 10;
  static final int BUCKETS = 1024;

  /** In iteration i, the key at {@code index} has {@code base + slope * i} smaller keys. */
  record Check(int index, int base, int slope) {}

  enum Problem {
    S(
        1 << 16,
        1 << 11,
        new Check(48427, 0, 1),
        new Check(17148, 18, 1),
        new Check(23627, 346, 1),
        new Check(62548, 64917, -1),
        new Check(4431, 65463, -1)),
    W(
        1 << 20,
        1 << 16,
        new Check(357773, 1249 - 2, 1),
        new Check(934767, 11698 - 2, 1),
        new Check(875723, 1039987, -1),
        new Check(898999, 1043896, -1),
        new Check(404505, 1048018, -1)),
    A(
        1 << 23,
        1 << 19,
        new Check(2112377, 104 - 1, 1),
        new Check(662041, 17523 - 1, 1),
        new Check(5336171, 123928 - 1, 1),
        new Check(3642833, 8288932 + 1, -1),
        new Check(4250760, 8388264 + 1, -1));

    final int keys;
    final int keyLimit;
    final List<Check> checks;

    Problem(int keys, int keyLimit, Check... checks) {
      this.keys = keys;
      this.keyLimit = keyLimit;
      this.checks = List.of(checks);
    }
  }

  final World world;
  final Problem problem;
  final int bucketWidth;

  /** This rank's share of the sequence, and where in the sequence it starts. */
  final int[] keys;

  final int firstIndex;

  /** After ranking: the keys whose values fall to this rank, and the least such value. */
  int[] owned = {};

  int lowestValue;

  /** After ranking: how many keys of the whole sequence are below {@code lowestValue + i}. */
  int[] smaller = {};

  public static void main(String[] args) {
    String name = args.length == 0 ? "S" : args[0].toUpperCase(Locale.ROOT);
    if (args.length > 1 || !name.matches("[SWA]")) {
      System.err.println("usage: nm4j run -n N examples/IntegerSort.java [S|W|A]");
      System.exit(2);
    }
    boolean verified;
    try (World world = World.join()) {
      verified = new IntegerSort(world, Problem.valueOf(name)).run();
    }
    System.exit(verified ? 0 : 1);
  }

  IntegerSort(World world, Problem problem) {
    this.world = world;
    this.problem = problem;
    bucketWidth = problem.keyLimit / BUCKETS;
    firstIndex = (int) ((long) problem.keys * world.rank() / world.size());
    keys = new int[(int) ((long) problem.keys * (world.rank() + 1) / world.size()) - firstIndex];
    var random = new Generator(4L * firstIndex);
    for (int i = 0; i < keys.length; i++) {
      double sum = random.next() + random.next() + random.next() + random.next();
      keys[i] = (int) (problem.keyLimit / 4 * sum);
    }
  }

  boolean run() {
    iterate(1); // The rules allow one untimed iteration.
    world.barrier().block();
    long start = System.nanoTime();
    int passed = 0;
    for (int iteration = 1; iteration <= ITERATIONS; iteration++) {
      passed += iterate(iteration);
    }
    double[] elapsed = {(System.nanoTime() - start) / 1e9};
    double seconds = world.allReduce(elapsed, Op.MAX).block()[0];
    int[] totals = world.allReduce(new int[] {passed, misplaced(), owned.length}, Op.SUM).block();
    int checks = ITERATIONS * problem.checks.size();
    boolean verified = totals[0] == checks && totals[1] == 0 && totals[2] == problem.keys;
    if (world.rank() == 0) {
      System.out.printf(
          Locale.ROOT,
          "IS class %s: %d keys on %d ranks, %.3f s, %.1f million keys/s%n"
              + "partial verification: %d of %d; keys out of place: %d%n"
              + "Verification = %s%n",
          problem,
          problem.keys,
          world.size(),
          seconds,
          ITERATIONS * 1e-6 * problem.keys / seconds,
          totals[0],
          checks,
          totals[1],
          verified ? "SUCCESSFUL" : "UNSUCCESSFUL");
    }
    return verified;
  }

  /** Ranks the keys, and returns how many of the checks fell to this rank and passed. */
  int iterate(int iteration) {
    replace(iteration, iteration);
    replace(iteration + ITERATIONS, problem.keyLimit - iteration);

    // The keys under test ride along with the bucket sizes: every other rank adds zero.
    int[] local = new int[BUCKETS + problem.checks.size()];
    for (int key : keys) {
      local[key / bucketWidth]++;
    }
    for (int i = 0; i < problem.checks.size(); i++) {
      int index = problem.checks.get(i).index();
      local[BUCKETS + i] = holds(index) ? keys[index - firstIndex] : 0;
    }
    int[] global = world.allReduce(local, Op.SUM).block();
    rankKeys(local, global);

    int passed = 0;
    for (int i = 0; i < problem.checks.size(); i++) {
      Check check = problem.checks.get(i);
      int value = global[BUCKETS + i] - lowestValue;
      boolean mine = value >= 0 && value < smaller.length - 1;
      passed += mine && smaller[value] == check.base() + check.slope() * iteration ? 1 : 0;
    }
    return passed;
  }

  /** Gives each rank a run of buckets with about the same number of keys, and counts them there. */
  void rankKeys(int[] localSizes, int[] globalSizes) {
    int[] owner = new int[BUCKETS];
    int[] outgoing = new int[world.size()];
    int keysBelow = 0;
    int bucketsBelow = 0;
    int bucketsHere = 0;
    long seen = 0;
    for (int bucket = 0; bucket < BUCKETS; seen += globalSizes[bucket++]) {
      owner[bucket] = (int) Math.min(world.size() - 1, seen * world.size() / problem.keys);
      outgoing[owner[bucket]] += localSizes[bucket];
      if (owner[bucket] < world.rank()) {
        keysBelow += globalSizes[bucket];
        bucketsBelow++;
      } else if (owner[bucket] == world.rank()) {
        bucketsHere++;
      }
    }
    owned = exchange(owner, outgoing);
    lowestValue = bucketsBelow * bucketWidth;
    smaller = new int[bucketsHere * bucketWidth + 1];
    smaller[0] = keysBelow;
    for (int key : owned) {
      smaller[key - lowestValue + 1]++;
    }
    for (int value = 1; value < smaller.length; value++) {
      smaller[value] += smaller[value - 1];
    }
  }

  int[] exchange(int[] owner, int[] outgoing) {
    var parts = new ByteBuffer[world.size()];
    Arrays.setAll(parts, rank -> ByteBuffer.allocate(outgoing[rank] * Integer.BYTES));
    for (int key : keys) {
      parts[owner[key / bucketWidth]].putInt(key);
    }
    List<byte[]> received =
        world.allToAll(Arrays.stream(parts).map(ByteBuffer::array).toList()).block();
    var all = IntBuffer.allocate(received.stream().mapToInt(p -> p.length / Integer.BYTES).sum());
    received.forEach(part -> all.put(ByteBuffer.wrap(part).asIntBuffer()));
    return all.array();
  }

  /** The full verification: puts each key where its rank says, and counts the descents. */
  int misplaced() {
    int[] sorted = new int[owned.length];
    int[] next = smaller.clone();
    for (int key : owned) {
      sorted[next[key - lowestValue]++ - smaller[0]] = key;
    }
    int[] greatest = {sorted.length == 0 ? 0 : sorted[sorted.length - 1]};
    int greatestSoFar = world.scan(greatest, Op.MAX).block()[0];
    int rank = world.rank();
    byte[] before =
        world
            .sendReceive(
                ByteBuffer.allocate(Integer.BYTES).putInt(greatestSoFar).array(),
                rank + 1 < world.size() ? rank + 1 : World.NO_RANK,
                rank > 0 ? rank - 1 : World.NO_RANK)
            .block();
    int previous = rank > 0 ? ByteBuffer.wrap(before).getInt() : 0;
    int descents = 0;
    for (int key : sorted) {
      descents += key < previous ? 1 : 0;
      previous = key;
    }
    return descents;
  }

  boolean holds(int index) {
    return index >= firstIndex && index < firstIndex + keys.length;
  }

  void replace(int index, int key) {
    if (holds(index)) {
      keys[index - firstIndex] = key;
    }
  }

  /** The benchmark's generator: x becomes 5^13 * x modulo 2^46. */
  static class Generator {
    static final long MULTIPLIER = 1220703125;
    static final long MODULUS = 1L << 46;
    long state = 314159265;

    /** Skips the numbers that belong to lower ranks, by repeated squaring. */
    Generator(long skipped) {
      for (long factor = MULTIPLIER; skipped > 0; skipped /= 2) {
        state = skipped % 2 == 1 ? times(state, factor) : state;
        factor = times(factor, factor);
      }
    }

    double next() {
      state = times(state, MULTIPLIER);
      return (double) state / MODULUS;
    }

    static long times(long a, long b) {
      return a * b & MODULUS - 1;
    }
  }
}
