package io.nm4j.benchmarks.worker;

import com.sun.management.ThreadMXBean;
import io.nm4j.Gate;
import io.nm4j.ranks.Op;
import io.nm4j.ranks.Type;
import io.nm4j.ranks.World;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import reactor.core.publisher.Mono;

/** Blocking collectives on heap arrays of floats. The size is that of the whole vector. */
final class SegmentCollective implements BenchmarkPeer {
  static final List<String> NAMES =
      List.of(
          "allReduceInto", "broadcastInto", "allGatherInto", "allToAllInto", "reduceScatterInto");
  private static final long URGENT = 3;

  /** Shared by all workloads, as in {@code worker.c}. */
  private static float[] sources = {};

  private static float[] targets = {};

  private final World world;
  private final String name;
  private MemorySegment source = MemorySegment.NULL;
  private MemorySegment target = MemorySegment.NULL;
  private MemorySegment sourcePart = MemorySegment.NULL;
  private MemorySegment targetPart = MemorySegment.NULL;

  SegmentCollective(World world, String name) {
    this.world = world;
    this.name = name;
  }

  @Override
  public double runRound(int size, int count) {
    prepare(size);
    world.barrier().block();
    long start = System.nanoTime();
    for (int i = 0; i < count; i++) {
      call().block();
    }
    // The root of a broadcast may be far ahead of the others.
    world.barrier().block();
    return (double) (System.nanoTime() - start) / count;
  }

  @Override
  public void check(int size) {
    prepare(size);
    Arrays.fill(sources, world.rank() + 1);
    Arrays.fill(targets, world.rank() + 1);
    call().block();
    boolean whole = !name.equals("reduceScatterInto");
    float last = targets[(int) ((whole ? target : targetPart).byteSize() / Float.BYTES) - 1];
    int expected =
        switch (name) {
          case "broadcastInto" -> 1;
          case "allGatherInto", "allToAllInto" -> world.size();
          default -> world.size() * (world.size() + 1) / 2;
        };
    if (last != expected) {
      throw new IllegalStateException("%s gave %s and not %d".formatted(name, last, expected));
    }
  }

  /** Measures the bytes that all threads of this rank allocate for one call. */
  BenchmarkPeer garbage() {
    var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    return (size, count) -> {
      prepare(size);
      long before = threads.getTotalThreadAllocatedBytes();
      var _ = runRound(size, count);
      return (double) (threads.getTotalThreadAllocatedBytes() - before) / count;
    };
  }

  /** Measures the 99th percentile of urgent round trips between two ranks during the calls. */
  BenchmarkPeer urgentRoundTrips() {
    Gate gate = world.gate(1 - world.rank());
    byte[] ping = new byte[Long.BYTES];
    if (world.rank() == 1) {
      gate.receive(URGENT).concatMap(_ -> gate.sendUrgent(URGENT, ping)).subscribe();
    }
    return (size, count) -> {
      prepare(size);
      var calls = Mono.defer(this::call).repeat(count - 1L).then().toFuture();
      var times = LongStream.builder().add(0);
      while (world.rank() == 0 && !calls.isDone()) {
        long start = System.nanoTime();
        gate.sendUrgent(URGENT, ping).then(gate.receiveOne(URGENT)).block();
        times.add(System.nanoTime() - start);
      }
      calls.join();
      long[] sorted = times.build().sorted().toArray();
      return (double) sorted[(int) (sorted.length * 0.99)];
    };
  }

  private void prepare(int size) {
    int floats = Math.max(world.size(), size / Float.BYTES);
    reserve(floats);
    long bytes = (long) floats * Float.BYTES;
    source = MemorySegment.ofArray(sources).asSlice(0, bytes);
    target = MemorySegment.ofArray(targets).asSlice(0, bytes);
    sourcePart = source.asSlice(0, bytes / world.size());
    targetPart = target.asSlice(0, bytes / world.size());
  }

  private static void reserve(int floats) {
    if (sources.length < floats) {
      sources = new float[floats];
      targets = new float[floats];
      Arrays.fill(sources, 1);
    }
  }

  private Mono<Void> call() {
    return switch (name) {
      case "allReduceInto" -> world.allReduceInto(source, target, Type.FLOAT, Op.SUM);
      case "broadcastInto" -> world.broadcastInto(target, 0);
      case "allGatherInto" -> world.allGatherInto(sourcePart, target);
      case "allToAllInto" -> world.allToAllInto(source, target);
      case "reduceScatterInto" -> world.reduceScatterInto(source, targetPart, Type.FLOAT, Op.SUM);
      default -> throw new IllegalArgumentException("there is no collective " + name);
    };
  }
}
