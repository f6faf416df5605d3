package io.nm4j.ranks.schedule;

import static io.nm4j.ranks.schedule.Reduction.EVERY_RANK;
import static java.lang.foreign.MemorySegment.ofArray;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.ranks.reduce.Arithmetic;
import io.nm4j.ranks.reduce.Element;
import io.nm4j.ranks.reduce.Reducer;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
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
@PropertyDefaults(tries = 100)
class SchedulesTest {
  /** Both sides of each threshold between algorithms. */
  private static final int[] LENGTHS = {0, 1, 8, 512, 513, 4096, 4097, 16384, 16385, 20001};

  /** Composes x -> a x + b, packed as two ints: associative, and far from commutative. */
  private static final Reducer COMPOSE =
      new Reducer(
          Element.LONG,
          (_, lower, higher, bytes, _) -> {
            long[] f = (long[]) lower.array();
            for (int i = 0; i < bytes / Long.BYTES; i++) {
              f[i] = compose(f[i], ((long[]) higher.array())[i]);
            }
          },
          false);

  private static final Reducer SUM = new Reducer(Element.DOUBLE, Arithmetic.SUM, false);

  @Provide
  Arbitrary<Integer> sizes() {
    return Arbitraries.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 35);
  }

  @Provide
  Arbitrary<Integer> counts() {
    return Arbitraries.of(0, 1, 7, 2048, 2049, 9001, 70_001);
  }

  @Property(seed = "1")
  void broadcastGivesEveryRankTheRootsBytes(@ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    int root = random.nextInt(size);
    byte[] data = random.nextInt(4) == 0 ? bytes(random, random.nextInt(2_500_000)) : part(random);
    int[] hosts = random.ints(size, 0, 1 + random.nextInt(4)).toArray();
    List<NewArrays> got = each(size, _ -> new NewArrays(1));

    var _ =
        new Simulation(
            size,
            seed,
            r ->
                new AnnouncedBroadcast(
                    r,
                    new HostLayout(r, hosts),
                    root,
                    ofArray(r == root ? data : new byte[3]),
                    got.get(r)));

    assertThat(got).allMatch(result -> Arrays.equals(result.get(0), data));
  }

  @Property(seed = "2")
  void gatherScatterAndAllGatherKeepRankOrder(@ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    int root = random.nextInt(size);
    List<byte[]> parts = each(size, _ -> part(random));
    NewArrays gathered = new NewArrays(size);
    List<NewArrays> all = each(size, _ -> new NewArrays(size));
    List<NewArrays> scattered = each(size, _ -> new NewArrays(1));

    var _ =
        new Simulation(
            size,
            seed,
            r -> Gather.of(r, size, root, ofArray(parts.get(r)), r == root ? gathered : null));
    var _ =
        new Simulation(size, seed, r -> AllGather.of(r, size, ofArray(parts.get(r)), all.get(r)));
    var _ =
        new Simulation(
            size,
            seed,
            r ->
                Scatter.of(
                    r,
                    size,
                    root,
                    r == root ? to -> ofArray(parts.get(to)) : null,
                    scattered.get(r)));

    assertSame(gathered.toList(), parts);
    all.forEach(result -> assertSame(result.toList(), parts));
    assertSame(each(size, r -> scattered.get(r).get(0)), parts);
  }

  @Property(seed = "3", tries = 60)
  void allToAllTransposesPartsOfAnyLengths(@ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    List<List<byte[]>> parts = each(size, _ -> each(size, _ -> part(random)));
    List<NewArrays> got = each(size, _ -> new NewArrays(size));

    var _ =
        new Simulation(
            size, seed, r -> AllToAll.of(r, size, to -> ofArray(parts.get(r).get(to)), got.get(r)));

    for (int rank = 0; rank < size; rank++) {
      int to = rank;
      assertSame(got.get(rank).toList(), each(size, from -> parts.get(from).get(to)));
    }
  }

  @Property(seed = "4", tries = 60)
  void reductionsCombineInRankOrderAndLeaveTheirInputAlone(
      @ForAll("sizes") int size, @ForAll("counts") int count, @ForAll long seed) {
    var random = new Random(seed);
    int root = random.nextInt(size);
    List<long[]> values = each(size, _ -> random.longs(count).map(x -> x | 1L << 32).toArray());
    List<long[]> inputs = each(size, r -> values.get(r).clone());
    long[][][] got = new long[3][size][count];
    BiFunction<Integer, Integer, Reduction> call =
        (which, r) -> new Reduction(COMPOSE, ofArray(inputs.get(r)), ofArray(got[which][r]), size);

    var _ = new Simulation(size, seed, r -> call.apply(0, r).reduce(r, size, EVERY_RANK));
    var _ = new Simulation(size, seed, r -> call.apply(1, r).reduce(r, size, root));
    var _ = new Simulation(size, seed, r -> call.apply(2, r).scan(r, size));

    long[] serial = values.getFirst().clone();
    for (int rank = 0; rank < size; rank++) {
      for (int i = 0; rank > 0 && i < count; i++) {
        serial[i] = compose(serial[i], values.get(rank)[i]);
      }
      assertThat(Arrays.equals(got[2][rank], serial)).isTrue();
    }
    for (int rank = 0; rank < size; rank++) {
      assertThat(Arrays.equals(got[0][rank], serial)).isTrue();
      assertThat(Arrays.equals(got[1][rank], rank == root ? serial : new long[count])).isTrue();
      assertThat(Arrays.equals(inputs.get(rank), values.get(rank))).isTrue();
    }
  }

  @Property(seed = "5", tries = 60)
  void aSumHasTheBitsOfItsTreeWhateverTheRankRootLengthHostsOrTiming(
      @ForAll("sizes") int size, @ForAll long seed) {
    var random = new Random(seed);
    List<double[]> values =
        each(size, _ -> random.doubles(10_000).map(x -> Math.tan(x * Math.PI)).toArray());
    double[] expected =
        IntStream.range(0, 100)
            .mapToDouble(i -> treeSum(each(size, r -> values.get(r)[i])))
            .toArray();
    int perHost = 1 + random.nextInt(4);
    int[] hosts = IntStream.range(0, size).map(r -> r / perHost).toArray();
    for (int count : new int[] {100, 10_000}) {
      int root = random.nextInt(size);
      double[][] all = new double[size][count];
      double[] one = new double[count];
      BiFunction<Integer, double[], Reduction> call =
          (r, into) ->
              new Reduction(SUM, ofArray(Arrays.copyOf(values.get(r), count)), ofArray(into), size);

      var _ =
          new Simulation(
              size,
              random.nextLong(),
              r -> new HostLayout(r, hosts).allReduce(call.apply(r, all[r])));
      var _ =
          new Simulation(size, random.nextLong(), r -> call.apply(r, one).reduce(r, size, root));

      assertThat(Arrays.copyOf(one, 100)).isEqualTo(expected);
      assertThat(Arrays.asList(all)).allMatch(sums -> Arrays.equals(sums, one));
    }
  }

  @Example
  void aSmallAllReduceOn512RanksTakesNineStepsAndNineGates() {
    List<double[]> values = each(512, rank -> new double[] {rank});

    var run = new Simulation(512, 1, rank -> sum(values.get(rank)).reduce(rank, 512, EVERY_RANK));

    assertThat(each(512, rank -> values.get(rank)[0])).containsOnly(511 * 512 / 2.0);
    assertThat(run.most(rank -> rank.steps)).isEqualTo(9);
    assertThat(run.most(rank -> rank.peers.size())).isEqualTo(9);
  }

  @Example
  void everySmallCollectiveIsLogarithmicOnAnAwkwardNumberOfRanks() {
    int size = 500;
    MemorySegment part = ofArray(new byte[8]);
    List<IntFunction<Schedule>> collectives =
        List.of(
            r -> new Barrier(r, size),
            r ->
                new AnnouncedBroadcast(
                    r, new HostLayout(r, new int[size]), 7, part, new NewArrays(1)),
            r -> Gather.of(r, size, 7, part, new NewArrays(size)),
            r -> Scatter.of(r, size, 7, _ -> part, new NewArrays(1)),
            r -> AllGather.of(r, size, part, new NewArrays(size)),
            r -> AllToAll.of(r, size, _ -> part, new NewArrays(size)),
            r -> sum(new double[1]).reduce(r, size, 7),
            r -> sum(new double[1]).reduce(r, size, EVERY_RANK),
            r -> sum(new double[1]).scan(r, size));
    for (IntFunction<Schedule> collective : collectives) {
      var run = new Simulation(size, 1, collective);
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

      var allReduce =
          new Simulation(size, 1, r -> sum(new double[bytes / 8]).reduce(r, size, EVERY_RANK));
      var scan = new Simulation(size, 1, r -> sum(new double[bytes / 8]).scan(r, size));
      var broadcast =
          new Simulation(size, 1, r -> new Broadcast(r, size, 1, ofArray(new byte[bytes])));

      assertThat(allReduce.most(rank -> rank.bytesSent)).isLessThanOrEqualTo(twiceTheRest);
      assertThat(scan.most(rank -> rank.bytesSent)).isLessThanOrEqualTo(twiceTheRest);
      assertThat(broadcast.most(rank -> rank.bytesSent)).isLessThanOrEqualTo(bytes);
      assertThat(broadcast.most(rank -> rank.bytesReceived)).isLessThanOrEqualTo(bytes);
    }
  }

  @Example
  void dataCrossesBetweenTwoHostsOnceEachWay() {
    int bytes = 1 << 18;
    int[] hosts = {0, 0, 0, 0, 1, 1, 1, 1};
    IntFunction<Partition> parts = _ -> Partition.even(ofArray(new byte[bytes]), 8, 1);
    Map<Long, IntFunction<Schedule>> expected =
        Map.of(
            2L * bytes,
            r -> new HostLayout(r, hosts).allReduce(sum(new double[bytes / 8])),
            (long) bytes,
            r -> new HostLayout(r, hosts).allGather(ofArray(new byte[bytes / 8]), parts.apply(r)),
            bytes / 2L,
            r -> new HostLayout(r, hosts).broadcast(6, ofArray(new byte[bytes / 2])));

    expected.forEach(
        (crossing, collective) ->
            assertThat(
                    new Simulation(8, 1, collective)
                        .traffic.entrySet().stream()
                            .filter(it -> hosts[it.getKey().get(0)] != hosts[it.getKey().get(1)])
                            .mapToLong(Map.Entry::getValue)
                            .sum())
                .isEqualTo(crossing));
  }

  /** The first ranks in pairs until a power of two is left, and then a balanced tree. */
  private static double treeSum(List<Double> values) {
    int pairs =
        Integer.bitCount(values.size()) == 1
            ? values.size() / 2
            : values.size() - Integer.highestOneBit(values.size());
    return values.size() == 1
        ? values.getFirst()
        : treeSum(
            each(
                values.size() - pairs,
                i ->
                    i < pairs ? values.get(2 * i) + values.get(2 * i + 1) : values.get(i + pairs)));
  }

  private static Reduction sum(double[] values) {
    MemorySegment inPlace = ofArray(values);
    return new Reduction(SUM, inPlace, inPlace, 1);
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
