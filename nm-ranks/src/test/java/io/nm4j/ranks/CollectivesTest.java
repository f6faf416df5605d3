package io.nm4j.ranks;

import static io.nm4j.ranks.LocalJob.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.nm4j.Message;
import io.nm4j.NodeConfig;
import io.nm4j.TagPattern;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.GenerationMode;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The collectives on real nodes, against serial results. */
class CollectivesTest {
  private static LocalJob job;

  @BeforeContainer
  static void join() {
    job = new LocalJob(9, NodeConfig.defaults().with("spin", "0"));
  }

  @AfterContainer
  static void leave() {
    job.close();
  }

  /** Empty, inside an envelope, after one, and by rendezvous in blocks. */
  @Provide
  Arbitrary<Integer> lengths() {
    return Arbitraries.of(0, 3, 3000, 40_001);
  }

  @Property(generation = GenerationMode.EXHAUSTIVE)
  void bytesArriveWhereTheyBelong(
      @ForAll @IntRange(min = 1, max = 9) int size, @ForAll("lengths") int length) {
    int root = (length + 4) % size;
    onFirst(
        size,
        world -> {
          int rank = world.rank();
          List<byte[]> mine = each(size, to -> part(length, rank, to));
          List<byte[]> toRoot = each(size, from -> part(length, from, root));
          assertThat(world.broadcast(rank == root ? mine.getFirst() : null, root).block())
              .isEqualTo(part(length, root, 0));
          assertThat(world.scatter(rank == root ? mine : null, root).block())
              .isEqualTo(part(length, root, rank));
          assertParts(
              world.gather(mine.get(root), root).block(), rank == root ? toRoot : List.of());
          assertParts(world.allGather(mine.get(root)).block(), toRoot);
          assertParts(world.allToAll(mine).block(), each(size, from -> part(length, from, rank)));
          int next = (rank + 1) % size;
          int previous = (rank + size - 1) % size;
          assertThat(world.sendReceive(mine.get(next), next, previous).block())
              .isEqualTo(part(length, previous, rank));
          world.barrier().block();
        });
  }

  @Property(generation = GenerationMode.EXHAUSTIVE)
  void reductionsOfEveryTypeMatchASerialLoop(
      @ForAll @IntRange(min = 1, max = 9) int size, @ForAll("lengths") int length) {
    // Each case takes another operation; 36 cases give every one at every length.
    int which = (size + length) % 5;
    LongBinaryOperator serial =
        List.<LongBinaryOperator>of(Long::sum, (a, b) -> a * b, Math::min, Math::max, (_, b) -> b)
            .get(which);
    Op builtIn = Arrays.asList(Op.SUM, Op.PRODUCT, Op.MIN, Op.MAX, null).get(which);
    Op forInts = builtIn != null ? builtIn : Op.ofInts((_, b) -> b);
    Op forLongs = builtIn != null ? builtIn : Op.ofLongs((_, b) -> b);
    Op forReals = builtIn != null ? builtIn : Op.ofDoubles((_, b) -> b);
    // Small enough for a float to hold any product exactly.
    List<long[]> values =
        each(size, rank -> new Random(rank).longs(length, -3, 4).map(x -> x | 1).toArray());
    List<long[]> prefixes = new ArrayList<>(List.of(values.getFirst()));
    for (long[] next : values.subList(1, size)) {
      long[] prefix = new long[length];
      Arrays.setAll(prefix, i -> serial.applyAsLong(prefixes.getLast()[i], next[i]));
      prefixes.add(prefix);
    }
    int root = size / 2;
    onFirst(
        size,
        world -> {
          long[] mine = values.get(world.rank());
          long[] all = prefixes.getLast();
          long[] atRoot = world.rank() == root ? all : new long[0];
          long[] soFar = prefixes.get(world.rank());
          assertThat(world.allReduce(mine, forLongs).block()).isEqualTo(all);
          assertThat(world.reduce(mine, forLongs, root).block()).isEqualTo(atRoot);
          assertThat(world.scan(mine, forLongs).block()).isEqualTo(soFar);
          assertThat(world.allReduce(ints(mine), forInts).block()).isEqualTo(ints(all));
          assertThat(world.reduce(ints(mine), forInts, root).block()).isEqualTo(ints(atRoot));
          assertThat(world.scan(ints(mine), forInts).block()).isEqualTo(ints(soFar));
          assertThat(world.allReduce(floats(mine), forReals).block()).isEqualTo(floats(all));
          assertThat(world.reduce(floats(mine), forReals, root).block()).isEqualTo(floats(atRoot));
          assertThat(world.scan(floats(mine), forReals).block()).isEqualTo(floats(soFar));
          assertThat(world.allReduce(doubles(mine), forReals).block()).isEqualTo(doubles(all));
          assertThat(world.reduce(doubles(mine), forReals, root).block())
              .isEqualTo(doubles(atRoot));
          assertThat(world.scan(doubles(mine), forReals).block()).isEqualTo(doubles(soFar));
        });
  }

  @Example
  void manyCanBeInFlightAndEachRankMaySubscribeInItsOwnOrder() {
    onFirst(
        5,
        world -> {
          List<Mono<Boolean>> calls = new ArrayList<>();
          for (int i = 0; i < 200; i++) {
            long[] values = new long[i % 20 == 0 ? 12_000 : 1];
            Arrays.fill(values, i);
            long sum = 5L * i;
            calls.add(
                world.allReduce(values, Op.SUM).map(r -> Arrays.stream(r).allMatch(x -> x == sum)));
          }
          Collections.shuffle(calls, new Random(world.rank()));
          assertThat(Flux.fromIterable(calls).flatMap(call -> call, 200).collectList().block())
              .hasSize(200)
              .containsOnly(true);
        });
  }

  @Example
  void aBarrierHoldsEveryRankUntilTheLastHasStarted() {
    var early = job.worlds.subList(0, 8).stream().map(world -> world.barrier().toFuture()).toList();
    Mono<Void> last = job.world(8).barrier();
    // A later collective that has come and gone shows that the barrier had every chance to end.
    job.run(world -> world.allGather(new byte[1]).block());
    assertThat(early).noneMatch(Future::isDone);
    last.block(PATIENCE);
    early.forEach(barrier -> assertThat(barrier).succeedsWithin(PATIENCE));
  }

  @Example
  void splitOrdersByKeyAndItsWorldsWorkSideBySide() {
    job.run(
        world -> {
          int rank = world.rank();
          try (World part = world.split(rank == 8 ? -1 : rank % 2, -rank).block()) {
            Mono<int[]> everyone = world.allReduce(new int[] {1}, Op.SUM);
            if (rank == 8) {
              assertThat(part).isNull();
            } else {
              assertThat(part.size()).isEqualTo(4);
              assertThat(part.rank()).isEqualTo(3 - rank / 2);
              assertThat(part.gate(0)).isSameAs(world.gate(6 + rank % 2));
              assertThat(part.rankOf(world.gate(8))).isEqualTo(World.NO_RANK);
              try (World pair = part.split(part.rank() / 2, 0).block()) {
                assertThat(pair.allReduce(new int[] {rank}, Op.MAX).block())
                    .containsExactly((rank < 4 ? 2 : 6) + rank % 2);
              }
            }
            return assertThat(everyone.block()).containsExactly(9);
          }
        });
  }

  @Example
  void aUserReceiveForEveryTagSeesNoCollective() {
    var seen = job.world(0).node().receiveOne(TagPattern.ANY).toFuture();
    job.run(world -> world.allGather(new byte[50_000]).block());
    job.world(3).gate(0).send(Long.MIN_VALUE, new byte[] {42}).block(PATIENCE);
    Message message = assertThat(seen).succeedsWithin(PATIENCE).actual();
    assertThat(message.bytes()).containsExactly(42);
    assertThat(job.world(0).rankOf(message.source())).isEqualTo(3);
  }

  @Example
  void aRefusedCallTakesNoPlaceInTheOrder() {
    World first = job.world(0);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> first.broadcast(new byte[1], 9))
        .withMessage("the root is 9, but this world has ranks 0 to 8");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> first.allToAll(List.of(new byte[1])))
        .withMessageContaining("1 parts for 9 ranks");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> first.allReduce(new int[1], Op.ofLongs(Long::sum)))
        .withMessageContaining("Op.ofInts");
    job.run(
        world -> {
          Mono<Void> barrier = world.barrier();
          barrier.block();
          return assertThatIllegalStateException()
              .isThrownBy(barrier::block)
              .withMessageContaining("allows one subscription");
        });
  }

  @Example
  void aLargeJobMakesOnlyTheGatesThatItUses() {
    var lazy = NodeConfig.defaults().with("join.preconnect", "4").with("spin", "0");
    try (var large = new LocalJob(16, lazy)) {
      assertThat(large.run(world -> world.allReduce(new long[] {world.rank()}, Op.SUM).block()[0]))
          .containsOnly(120L);
      // The ranks at a distance of 1, 2, 4 or 8, in either direction.
      assertThat(large.run(world -> world.node().counters().get("gates"))).containsOnly(7L);
    }
  }

  /** A collective makes its gates on the engine, which a read from the launcher would block. */
  @Example
  void aLargeJobAsksItsLauncherNothingOnceItHasJoined() {
    var lazy = NodeConfig.defaults().with("join.preconnect", "4").with("spin", "0");
    try (var large = new LocalJob(8, lazy)) {
      int whileJoining = large.launcherReads.get();
      List<byte[]> parts = Collections.nCopies(8, new byte[20_000]);

      large.run(world -> world.allToAll(parts).block());

      assertThat(large.run(world -> world.node().counters().get("gates"))).containsOnly(7L);
      assertThat(large.launcherReads).hasValue(whileJoining);
    }
  }

  @Example
  void withNoLauncherAProgramIsRankZeroOfOne() {
    try (World world = World.join()) {
      assertThat(world).hasToString("rank 0 of 1");
      assertThat(world.sendReceive(new byte[100_000], 0, 0).block(PATIENCE)).hasSize(100_000);
      assertThat(world.gate(0).driver()).isEqualTo("self");
    }
  }

  private static void onFirst(int size, Consumer<World> program) {
    job.run(
        everyone -> {
          try (World world = everyone.split(everyone.rank() < size ? 0 : -1, 0).block()) {
            if (world != null) {
              program.accept(world);
            }
          }
          return true;
        });
  }

  /** Lengths differ from pair to pair, and one in four is short. */
  private static byte[] part(int length, int from, int to) {
    byte[] part = new byte[(from + to) % 4 == 3 ? length % 7 : length + length / 9 * from];
    new Random(from * 31L + to).nextBytes(part);
    return part;
  }

  private static void assertParts(List<byte[]> actual, List<byte[]> expected) {
    assertThat(Arrays.deepEquals(actual.toArray(), expected.toArray())).isTrue();
  }

  private static <T> List<T> each(int size, IntFunction<T> make) {
    return IntStream.range(0, size).mapToObj(make).toList();
  }

  private static int[] ints(long[] values) {
    return Arrays.stream(values).mapToInt(Math::toIntExact).toArray();
  }

  private static double[] doubles(long[] values) {
    return Arrays.stream(values).asDoubleStream().toArray();
  }

  private static float[] floats(long[] values) {
    float[] floats = new float[values.length];
    for (int i = 0; i < floats.length; i++) {
      floats[i] = (float) values[i];
    }
    return floats;
  }
}
