package io.nm4j.ranks;

import static java.lang.foreign.MemorySegment.ofArray;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import reactor.core.publisher.Mono;

/** The collectives on segments against a sequential model, on whole nodes in virtual time. */
@SuppressWarnings("EnumOrdinal")
class SegmentCollectivesTest {
  private static final int[] COUNTS = {0, 0, 1, 3, 70, 600, 2_500};

  private SplittableRandom random;
  private SimulatedJob job;
  private int size;

  @Property(seed = "1", tries = 34, shrinking = ShrinkingMode.OFF)
  void everyCollectiveAgreesWithTheModel(
      @ForAll @IntRange(min = 1, max = 17) int ranks, @ForAll long seed) {
    start(ranks, seed);
    for (int i = 0; i < (Boolean.getBoolean("full.size") ? 12 : 2); i++) {
      reduce(SequentialModel.any(random), random.nextInt(40) == 0 ? 70_000 : count() * 2);
      reduceScatter(SequentialModel.any(random));
      gatherAndScatter();
      allToAll();
    }
  }

  @Example
  void everyTypeIsReducedInSeveralChunksOnEverySizeUpToSeventeen() {
    for (int ranks = 1; ranks <= 17; ranks++) {
      start(ranks, ranks);
      Type type = Type.values()[ranks % Type.values().length];
      reduce(new SequentialModel(type, Op.SUM), (ranks < 4 ? 600_000 : 40_000) / type.bytes());
    }
  }

  @Example
  void badArgumentsAreRefusedByNameAndTakeNoPlaceInTheOrder() {
    start(2, 1);
    World world = job.worlds.getFirst();
    MemorySegment memory = ofArray(new long[8]);
    MemorySegment half = memory.asSlice(0, 32);
    Map<String, Runnable> calls = new HashMap<>();
    calls.put(
        "the target has 64 bytes, and needs 32",
        () -> world.allReduceInto(half, ofArray(new long[8]), Type.INT, Op.SUM));
    calls.put("overlap", () -> world.allReduceInto(half, memory.asSlice(8, 32), Type.INT, Op.SUM));
    calls.put(
        "read-only",
        () -> world.scanInto(half, ofArray(new int[8]).asReadOnly(), Type.INT, Op.SUM));
    calls.put(
        "needs a multiple of 8",
        () -> world.allReduceInto(ofArray(new int[3]), ofArray(new int[3]), Type.LONG, Op.OR));
    calls.put("it is for integer types", () -> world.allReduceInto(half, half, Type.FLOAT, Op.XOR));
    calls.put(
        "use Op.SUM, and divide", () -> world.allReduceInto(half, half, Type.INT, Op.AVERAGE));
    calls.put("not 2 equal parts", () -> world.allGatherInto(half, ofArray(new byte[63])));
    calls.put(
        "add up to that",
        () -> world.allGatherInto(half, ofArray(new byte[64]), new long[] {32, 31}));
    calls.put("to work in place", () -> world.allGatherInto(memory.asSlice(32), memory));
    calls.put("the root is 2", () -> world.broadcastInto(memory, 2));
    try (Arena confined = Arena.ofConfined()) {
      calls.put("confined arena", () -> world.broadcastInto(confined.allocate(8), 0));
      calls.forEach(
          (message, call) ->
              assertThatIllegalArgumentException()
                  .isThrownBy(call::run)
                  .withMessageContaining(message));
    }
    run(World::barrier);
  }

  @Example
  void ranksThatDisagreeOnALengthAreToldSo() {
    start(2, 1);
    var broadcasts = begin(world -> world.broadcastInto(ofArray(new byte[8 + world.rank()]), 0));
    var gathers =
        begin(
            world ->
                world.gatherInto(ofArray(new byte[8 + world.rank()]), ofArray(new byte[16]), 0));
    job.network.run(Duration.ofSeconds(1));

    assertThat(broadcasts.get(1).exceptionNow())
        .isInstanceOf(CollectiveException.class)
        .hasMessageContainingAll(
            "broadcastInto(8 bytes, root 0)", "broadcastInto(9 bytes, root 0)");
    assertThat(gathers.get(0).exceptionNow())
        .isInstanceOf(CollectiveException.class)
        .hasMessage("rank 1 sent 9 bytes where 8 were due");
  }

  @Example
  void aCancelledCallLeavesItsTargetAlone() {
    start(2, 1);
    for (int micros = 0; micros < 4_000; micros += 250) {
      List<int[]> targets = List.of(new int[300_000], new int[300_000]);
      var calls =
          begin(
              world ->
                  world.allReduceInto(
                      ofArray(new int[300_000]).fill((byte) 1),
                      ofArray(targets.get(world.rank())),
                      Type.INT,
                      Op.SUM));
      job.network.run(Duration.ofNanos(1_000L * micros));

      calls.getFirst().cancel(false);
      Arrays.fill(targets.getFirst(), -1);
      job.network.run(Duration.ofSeconds(1));

      assertThat(Arrays.stream(targets.getFirst())).containsOnly(-1);
      assertThat(calls.getLast()).isDone();
    }
  }

  @Example
  void ranksKnowWhoSharesTheirHost() {
    job = new SimulatedJob(new SplittableRandom(1), new int[] {7, 3, 7, 7, 3}, Map::of);

    assertThat(job.worlds)
        .map(world -> world.localRank() + "/" + world.localSize())
        .containsExactly("0/3", "0/2", "1/3", "2/3", "1/2");
    assertThat(run(World::splitByHost))
        .map(world -> world.rank() + "/" + world.size())
        .containsExactly("0/3", "0/2", "1/3", "2/3", "1/2");
  }

  private void start(int ranks, long seed) {
    random = new SplittableRandom(seed);
    size = ranks;
    int perHost = 1 << random.nextInt(3);
    int[] hosts =
        random.nextBoolean()
            ? IntStream.range(0, size).map(rank -> rank / perHost).toArray()
            : random.ints(size, 0, 3).toArray();
    job = new SimulatedJob(random.split(), hosts, Map::of);
  }

  private void reduce(SequentialModel model, int count) {
    List<byte[]> inputs = each(_ -> model.input(random, count * model.stride()));
    byte[] all = model.reduce(inputs);
    int root = random.nextInt(size);
    check(
        inputs,
        _ -> all,
        true,
        (world, in, out) -> world.allReduceInto(in, out, model.type(), model.op()));
    check(
        inputs,
        rank -> rank == root ? all : null,
        true,
        (world, in, out) -> world.reduceInto(in, out, model.type(), model.op(), root));
    check(
        inputs,
        rank -> model.reduce(inputs.subList(0, rank + 1)),
        true,
        (world, in, out) -> world.scanInto(in, out, model.type(), model.op()));
  }

  private void reduceScatter(SequentialModel model) {
    long[] lengths = lengths(model.stride());
    List<byte[]> inputs = each(_ -> model.input(random, (int) Arrays.stream(lengths).sum()));
    byte[] all = model.reduce(inputs);
    check(
        inputs,
        rank -> part(all, lengths, rank),
        true,
        (world, in, out) ->
            isEven(lengths)
                ? world.reduceScatterInto(in, out, model.type(), model.op())
                : world.reduceScatterInto(in, out, lengths, model.type(), model.op()));
  }

  private void gatherAndScatter() {
    long[] lengths = lengths(3);
    byte[] whole = bytes(Arrays.stream(lengths).sum());
    List<byte[]> parts = each(rank -> part(whole, lengths, rank));
    int root = random.nextInt(size);
    boolean even = isEven(lengths);
    check(
        parts,
        _ -> whole,
        false,
        (world, in, out) ->
            even ? world.allGatherInto(in, out) : world.allGatherInto(in, out, lengths));
    check(
        parts,
        rank -> rank == root ? whole : null,
        false,
        (world, in, out) ->
            even ? world.gatherInto(in, out, root) : world.gatherInto(in, out, lengths, root));
    check(
        each(rank -> rank == root ? whole : new byte[0]),
        parts::get,
        false,
        (world, in, out) ->
            even ? world.scatterInto(in, out, root) : world.scatterInto(in, out, lengths, root));
    check(
        each(rank -> rank == root ? whole : new byte[whole.length]),
        _ -> whole,
        false,
        (world, in, out) -> world.broadcastInto(out.copyFrom(in), root));
    // In place, a rank's part is where it belongs already.
    check(
        parts,
        _ -> whole,
        false,
        (world, in, out) -> {
          MemorySegment.copy(
              in, 0, out, Arrays.stream(lengths).limit(world.rank()).sum(), in.byteSize());
          return world.allGatherInto(out, out, lengths);
        });
  }

  private void allToAll() {
    boolean symmetric = random.nextBoolean();
    List<long[]> drawn = each(_ -> lengths(1));
    List<long[]> sent =
        each(
            from ->
                IntStream.range(0, size)
                    .mapToLong(
                        to ->
                            symmetric
                                ? drawn.get(Math.min(from, to))[Math.max(from, to)]
                                : drawn.get(from)[to])
                    .toArray());
    List<byte[]> inputs = each(from -> bytes(Arrays.stream(sent.get(from)).sum()));
    check(
        inputs,
        to -> {
          var joined = new ByteArrayOutputStream();
          IntStream.range(0, size)
              .forEach(from -> joined.writeBytes(part(inputs.get(from), sent.get(from), to)));
          return joined.toByteArray();
        },
        symmetric,
        (world, in, out) ->
            world.allToAllInto(
                in,
                sent.get(world.rank()),
                out,
                sent.stream().mapToLong(it -> it[world.rank()]).toArray()));
  }

  private interface Call {
    Mono<Void> on(World world, MemorySegment source, MemorySegment target);
  }

  /** A rank whose expected result is null gives no target. */
  private void check(
      List<byte[]> inputs, IntFunction<byte[]> expected, boolean mayBeInPlace, Call call) {
    boolean inPlace = mayBeInPlace && random.nextBoolean();
    List<byte[]> results = each(expected);
    List<MemorySegment> sources =
        each(rank -> memory(inputs.get(rank).length).copyFrom(ofArray(inputs.get(rank))));
    List<MemorySegment> targets =
        each(
            rank ->
                results.get(rank) == null
                    ? null
                    : inPlace ? sources.get(rank) : memory(results.get(rank).length));

    run(world -> call.on(world, sources.get(world.rank()), targets.get(world.rank())));

    for (int rank = 0; rank < size; rank++) {
      byte[] result = results.get(rank);
      assertThat(
              result == null
                  ? -1
                  : targets.get(rank).asSlice(0, result.length).mismatch(ofArray(result)))
          .as("the first wrong byte on rank %d of %d", rank, size)
          .isEqualTo(-1);
      assertThat(inPlace || sources.get(rank).mismatch(ofArray(inputs.get(rank))) < 0)
          .as("the source is unchanged")
          .isTrue();
    }
  }

  private MemorySegment memory(int bytes) {
    int offset = random.nextInt(4);
    return (random.nextInt(4) == 0
            ? Arena.ofAuto().allocate(bytes + offset)
            : ofArray(new float[bytes / 4 + 2]))
        .asSlice(offset, bytes);
  }

  private <T> List<CompletableFuture<T>> begin(Function<World, Mono<T>> call) {
    return job.worlds.stream().map(world -> call.apply(world).toFuture()).toList();
  }

  private <T> List<T> run(Function<World, Mono<T>> call) {
    List<CompletableFuture<T>> calls = begin(call);
    job.network.await(() -> calls.stream().allMatch(CompletableFuture::isDone));
    return calls.stream().map(CompletableFuture::join).toList();
  }

  private int count() {
    return COUNTS[random.nextInt(COUNTS.length)];
  }

  private long[] lengths(int unit) {
    int same = random.nextBoolean() ? count() : -1;
    return IntStream.range(0, size)
        .mapToLong(_ -> (long) unit * (same < 0 ? count() : same))
        .toArray();
  }

  private static boolean isEven(long[] lengths) {
    return Arrays.stream(lengths).distinct().count() == 1;
  }

  private static byte[] part(byte[] whole, long[] lengths, int rank) {
    int start = (int) Arrays.stream(lengths).limit(rank).sum();
    return Arrays.copyOfRange(whole, start, start + (int) lengths[rank]);
  }

  private byte[] bytes(long length) {
    byte[] bytes = new byte[(int) length];
    random.nextBytes(bytes);
    return bytes;
  }

  private <T> List<T> each(IntFunction<T> make) {
    return IntStream.range(0, size).mapToObj(make).toList();
  }
}
