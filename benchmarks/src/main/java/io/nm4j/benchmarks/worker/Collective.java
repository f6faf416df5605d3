package io.nm4j.benchmarks.worker;

import io.nm4j.ranks.Op;
import io.nm4j.ranks.World;
import java.util.Arrays;
import java.util.Objects;

/** Blocking calls of {@code barrier} or {@code allReduce}, after one barrier that is not timed. */
record Collective(World world, boolean reduces) implements BenchmarkPeer {
  /** Barriers need none, and a job's first calls must be able to be the timed ones. */
  @Override
  public void warmUp(int size, int count) throws InterruptedException {
    if (reduces) {
      BenchmarkPeer.super.warmUp(size, count);
    }
  }

  @Override
  public double runRound(int size, int count) {
    long[] values = new long[size / Long.BYTES];
    world.barrier().block();
    long start = System.nanoTime();
    for (int i = 0; i < count; i++) {
      (reduces ? world.allReduce(values, Op.SUM) : world.barrier()).block();
    }
    return (double) (System.nanoTime() - start) / count;
  }

  @Override
  public void check(int size) {
    long[] values = new long[size / Long.BYTES];
    Arrays.fill(values, world.rank() + 1);
    long[] sums = Objects.requireNonNull(world.allReduce(values, Op.SUM).block());
    if (!Arrays.stream(sums).allMatch(sum -> sum == world.size() * (world.size() + 1L) / 2)) {
      throw new IllegalStateException("allReduce gave a wrong sum");
    }
  }
}
