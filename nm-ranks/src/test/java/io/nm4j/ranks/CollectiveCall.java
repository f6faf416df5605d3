package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import reactor.core.publisher.Mono;

/**
 * One call that every rank of a world makes, with the result that each must get.
 *
 * @param seed decides the data
 * @param root also the distance by which a sendReceive shifts
 * @param length the most bytes in one rank's part
 */
record CollectiveCall(Kind kind, int seed, int root, int length) {
  enum Kind {
    BARRIER,
    BROADCAST,
    GATHER,
    SCATTER,
    ALL_GATHER,
    ALL_TO_ALL,
    REDUCE,
    ALL_REDUCE,
    SCAN,
    SEND_RECEIVE,
    SPLIT
  }

  /** On both sides of each length at which an algorithm or a protocol changes. */
  private static final int[] LENGTHS = {0, 8, 8, 100, 100, 600, 2100, 4200, 17_000, 40_000};

  private static final byte[] NOISE = new byte[1 << 16];

  static {
    new SplittableRandom(1).nextBytes(NOISE);
  }

  /** Takes the source of choices, which maps a bound to a number below it. */
  static CollectiveCall choose(IntUnaryOperator below, int size) {
    return new CollectiveCall(
        Kind.values()[below.applyAsInt(Kind.values().length)],
        below.applyAsInt(256),
        below.applyAsInt(size),
        LENGTHS[below.applyAsInt(LENGTHS.length)]);
  }

  Mono<?> on(World world) {
    int rank = world.rank();
    int size = world.size();
    return switch (kind) {
      case BARRIER -> world.barrier();
      case BROADCAST -> world.broadcast(rank == root ? part(root, 0) : null, root);
      case GATHER -> world.gather(part(rank, 0), root);
      case SCATTER -> world.scatter(rank == root ? parts(size, to -> part(root, to)) : null, root);
      case ALL_GATHER -> world.allGather(part(rank, 0));
      case ALL_TO_ALL -> world.allToAll(parts(size, to -> part(rank, to)));
      case REDUCE -> world.reduce(sum(rank, rank + 1), Op.SUM, root);
      case ALL_REDUCE -> world.allReduce(sum(rank, rank + 1), Op.SUM);
      case SCAN -> world.scan(sum(rank, rank + 1), Op.SUM);
      case SEND_RECEIVE ->
          world.sendReceive(part(rank, 0), (rank + root) % size, (rank + size - root) % size);
      case SPLIT -> world.split(color(rank), -rank);
    };
  }

  /** Checks what a rank got, which is null if its Mono was empty. */
  void check(int rank, int size, Object result) {
    Object expected =
        switch (kind) {
          case BARRIER -> null;
          case BROADCAST -> part(root, 0);
          case GATHER -> parts(rank == root ? size : 0, from -> part(from, 0)).toArray();
          case SCATTER -> part(root, rank);
          case ALL_GATHER -> parts(size, from -> part(from, 0)).toArray();
          case ALL_TO_ALL -> parts(size, from -> part(from, rank)).toArray();
          case REDUCE -> rank == root ? sum(0, size) : new long[0];
          case ALL_REDUCE -> sum(0, size);
          case SCAN -> sum(0, rank + 1);
          case SEND_RECEIVE -> part((rank + size - root) % size, 0);
          case SPLIT -> {
            List<Integer> members = members(color(rank), size);
            yield color(rank) < 0 ? null : new int[] {members.indexOf(rank), members.size()};
          }
        };
    Object actual =
        switch (result) {
          case List<?> list -> list.toArray();
          case World world -> new int[] {world.rank(), world.size()};
          case null, default -> result;
        };
    assertThat(Objects.deepEquals(actual, expected)).as("%s on rank %d", this, rank).isTrue();
  }

  /** A rank's color in a split: -1, 0 or 1. */
  int color(int rank) {
    return (seed + 7 * rank) % 11 == 0 ? -1 : (seed >> rank) & 1;
  }

  /** The ranks that give a color in a split, in their new order. */
  List<Integer> members(int color, int size) {
    return IntStream.range(0, size).filter(r -> color(r) == color).boxed().toList().reversed();
  }

  private byte[] part(int from, int to) {
    int start = seed + 300 * from + 17 * to;
    int bytes = (seed + from + to) % 3 == 0 ? length / 5 : length;
    return Arrays.copyOfRange(NOISE, start, start + bytes);
  }

  private static List<byte[]> parts(int count, IntFunction<byte[]> part) {
    return IntStream.range(0, count).mapToObj(part).toList();
  }

  /** The sum of the vectors of a range of ranks. Each rank has its own bits in every element. */
  private long[] sum(int first, int end) {
    long ranks = IntStream.range(first, end).mapToLong(rank -> 1L << (6 * rank)).sum();
    long[] sum = new long[length / Long.BYTES];
    Arrays.setAll(sum, i -> ranks * (seed + i + 1));
    return sum;
  }
}
