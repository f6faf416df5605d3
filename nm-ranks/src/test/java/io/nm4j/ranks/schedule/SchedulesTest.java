package io.nm4j.ranks.schedule;

import static io.nm4j.ranks.schedule.Reduction.EVERY_RANK;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;

/** Every algorithm against a serial result, and what it costs. */
@PropertyDefaults(tries = 150)
class SchedulesTest {
  /** Both sides of each threshold between algorithms. */
  private static final int[] LENGTHS = {0, 1, 8, 512, 513, 4096, 4097, 16384, 16385, 20001};

  /** Composes x -> a x + b, packed as two ints: associative, and far from commutative. */
  private static final Combiner<long[]> COMPOSE =
      (f, g, into) -> Arrays.setAll(into, i -> compose(f[i], g[i]));

  @Provide
  Arbitrary<Integer> sizes() {
    return Arbitraries.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 35);
  }

  @Provide
  Arbitrary<Integer> counts() {
    return Arbitraries.of(0, 1, 7, 2048, 2049, 9001);
  }

  @Property(seed = "1")
  void broadcastGivesEveryRankTheRootsBytes(@ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    int root = random.nextInt(size);
    byte[] data = random.nextInt(4) == 0 ? bytes(random, 100_003) : part(random);
    var run =
        new Simulation<>(
            size, seed, rank -> new Broadcast(rank, size, root, rank == root ? data : new byte[3]));
    for (int rank = 0; rank < size; rank++) {
      assertThat(run.result(rank)).isEqualTo(data);
    }
  }

  @Property(seed = "2")
  void gatherScatterAndAllGatherKeepRankOrder(@ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    int root = random.nextInt(size);
    List<byte[]> parts = each(size, _ -> part(random));
    var gather = new Simulation<>(size, seed, r -> new Gather(r, size, root, parts.get(r)));
    var all = new Simulation<>(size, seed, r -> new AllGather(r, size, parts.get(r)));
    var scatter =
        new Simulation<>(
            size, seed, r -> new Scatter(r, size, root, r == root ? parts : List.of()));
    for (int rank = 0; rank < size; rank++) {
      assertSame(gather.result(rank), rank == root ? parts : List.of());
      assertSame(all.result(rank), parts);
      assertThat(scatter.result(rank)).isEqualTo(parts.get(rank));
    }
  }

  @Property(seed = "3", tries = 60)
  void allToAllTransposesPartsOfAnyLengths(@ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    List<List<byte[]>> parts = each(size, _ -> each(size, _ -> part(random)));
    var run = new Simulation<>(size, seed, rank -> new AllToAll(rank, size, parts.get(rank)));
    for (int rank = 0; rank < size; rank++) {
      int to = rank;
      assertSame(run.result(rank), each(size, from -> parts.get(from).get(to)));
    }
  }

  @Property(seed = "4")
  void reductionsCombineInRankOrderAndLeaveTheirInputAlone(
      @ForAll("sizes") int size, @ForAll("counts") int count, @ForAll long seed) {
    var random = new Random(seed);
    int root = random.nextInt(size);
    List<long[]> values = each(size, _ -> random.longs(count).map(x -> x | 1L << 32).toArray());
    List<Reduction<long[]>> inputs =
        each(size, r -> new Reduction<>(Elements.LONGS, COMPOSE, values.get(r).clone()));
    var all = new Simulation<>(size, seed, r -> inputs.get(r).reduce(r, size, EVERY_RANK));
    var one = new Simulation<>(size, seed, r -> inputs.get(r).reduce(r, size, root));
    var scan = new Simulation<>(size, seed, r -> inputs.get(r).scan(r, size));

    long[] serial = values.getFirst().clone();
    for (int rank = 0; rank < size; rank++) {
      if (rank > 0) {
        COMPOSE.combine(serial, values.get(rank), serial);
      }
      assertThat(scan.result(rank)).isEqualTo(serial).isNotSameAs(inputs.get(rank).values());
    }
    for (int rank = 0; rank < size; rank++) {
      assertThat(all.result(rank)).isEqualTo(serial).isNotSameAs(inputs.get(rank).values());
      assertThat(one.result(rank)).isEqualTo(rank == root ? serial : new long[0]);
      assertThat(inputs.get(rank).values()).isEqualTo(values.get(rank));
    }
  }

  @Property(seed = "5", tries = 60)
  void aSumHasTheSameBitsWhateverTheRankRootLengthOrTiming(
      @ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    List<double[]> values =
        each(size, _ -> random.doubles(10_000).map(x -> Math.tan(x * Math.PI)).toArray());
    double[] first = null;
    for (int count : new int[] {100, 10_000}) {
      for (int root : new int[] {EVERY_RANK, random.nextInt(size)}) {
        var run =
            new Simulation<>(
                size,
                random.nextLong(),
                r -> sum(Arrays.copyOf(values.get(r), count)).reduce(r, size, root));
        for (int rank = 0; rank < size; rank++) {
          if (root == EVERY_RANK || root == rank) {
            double[] head = Arrays.copyOf(run.result(rank), 100);
            first = first == null ? head : first;
            assertThat(head).isEqualTo(first);
          }
        }
      }
    }
  }

  @Example
  void aSmallAllReduceOn512RanksTakesNineStepsAndNineGates() {
    var run =
        new Simulation<>(512, 1, rank -> sum(new double[] {rank}).reduce(rank, 512, EVERY_RANK));
    assertThat(each(512, rank -> run.result(rank)[0])).containsOnly(511 * 512 / 2.0);
    assertThat(run.most(rank -> rank.steps)).isEqualTo(9);
    assertThat(run.most(rank -> rank.peers.size())).isEqualTo(9);
  }

  @Example
  void everySmallCollectiveIsLogarithmicOnAnAwkwardNumberOfRanks() {
    int size = 500;
    byte[] part = new byte[8];
    List<byte[]> parts = each(size, _ -> part);
    List<Simulation<?>> runs =
        List.of(
            new Simulation<>(size, 1, r -> new Barrier(r, size)),
            new Simulation<>(size, 1, r -> new Broadcast(r, size, 7, part)),
            new Simulation<>(size, 1, r -> new Gather(r, size, 7, part)),
            new Simulation<>(size, 1, r -> new Scatter(r, size, 7, parts)),
            new Simulation<>(size, 1, r -> new AllGather(r, size, part)),
            new Simulation<>(size, 1, r -> new AllToAll(r, size, parts)),
            new Simulation<>(size, 1, r -> sum(new double[1]).reduce(r, size, 7)),
            new Simulation<>(size, 1, r -> sum(new double[1]).reduce(r, size, EVERY_RANK)),
            new Simulation<>(size, 1, r -> sum(new double[1]).scan(r, size)));
    for (Simulation<?> run : runs) {
      assertThat(run.most(rank -> rank.steps)).isLessThanOrEqualTo(10);
      assertThat(run.most(rank -> rank.peers.size())).isLessThanOrEqualTo(18);
    }
  }

  @Example
  void largeDataCrossesEachRankNoMoreOftenThanItMust() {
    int bytes = 1 << 19;
    for (int ranks : new int[] {2, 3, 7, 8, 9}) {
      int size = ranks;
      long twiceTheRest = 2L * bytes * (size - 1) / size + 16L * size;
      var values = sum(new double[bytes / 8]);
      var allReduce = new Simulation<>(size, 1, r -> values.reduce(r, size, EVERY_RANK));
      var scan = new Simulation<>(size, 1, r -> values.scan(r, size));
      var broadcast = new Simulation<>(size, 1, r -> new Broadcast(r, size, 1, new byte[bytes]));
      assertThat(allReduce.most(rank -> rank.bytesSent)).isLessThanOrEqualTo(twiceTheRest);
      assertThat(scan.most(rank -> rank.bytesSent)).isLessThanOrEqualTo(twiceTheRest);
      assertThat(broadcast.most(rank -> rank.bytesSent)).isLessThanOrEqualTo(bytes + 16);
      assertThat(broadcast.most(rank -> rank.bytesReceived)).isLessThanOrEqualTo(bytes + 4);
    }
  }

  private static Reduction<double[]> sum(double[] values) {
    return new Reduction<>(Elements.DOUBLES, Arithmetic.SUM::combine, values);
  }

  private static long compose(long f, long g) {
    int a = (int) (f >> 32) * (int) (g >> 32);
    int b = (int) f * (int) (g >> 32) + (int) g;
    return (long) a << 32 | Integer.toUnsignedLong(b);
  }

  private static byte[] part(Random random) {
    return bytes(random, LENGTHS[random.nextInt(LENGTHS.length)]);
  }

  private static byte[] bytes(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private static <T> List<T> each(int size, IntFunction<T> make) {
    return IntStream.range(0, size).mapToObj(make).toList();
  }

  private static void assertSame(List<byte[]> actual, List<byte[]> expected) {
    assertThat(Arrays.deepEquals(actual.toArray(), expected.toArray())).isTrue();
  }
}
