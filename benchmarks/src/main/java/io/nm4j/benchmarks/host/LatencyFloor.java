package io.nm4j.benchmarks.host;

import io.nm4j.cli.bench.CacheLinePingPong;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * The "floor": the time to pass one cache line between the host's two cores. It is measured by a
 * thread pinned to each core, which sleeps between readings. One thread at a time.
 */
final class LatencyFloor implements AutoCloseable {
  private static final int BATCHES = 7;
  private static final long BATCH_NANOS = 500_000;
  private static final int WARM_UP_READINGS = 30;

  /** A whole page, so that no other data is in the word's cache line or is prefetched with it. */
  private final CacheLinePingPong line = new CacheLinePingPong(Arena.ofAuto().allocate(4096, 4096));

  private final List<ExecutorService> cores = List.of(thread(), thread());

  LatencyFloor(Host host) throws IOException, InterruptedException {
    for (int rank = 0; rank < 2; rank++) {
      Callable<Path> self =
          () -> Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName();
      String thread = result(cores.get(rank).submit(self)).toString();
      host.pin(thread, rank);
    }
    for (int i = 0; i < WARM_UP_READINGS; i++) {
      var _ = read();
    }
  }

  /** Nanoseconds one way: the median of short batches. */
  double read() throws IOException, InterruptedException {

    Future<?> echo = cores.get(1).submit(line::echo);
    double nanos = result(cores.get(0).submit(() -> line.lead(BATCHES, BATCH_NANOS)));
    var _ = result(echo);
    return Math.round(10 * nanos) / 10.0;
  }

  @Override
  public void close() {
    cores.forEach(ExecutorService::shutdown);
  }

  private static ExecutorService thread() {
    return Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().name("floor").factory());
  }

  private static <T> T result(Future<T> task) throws IOException, InterruptedException {
    try {
      return task.get();
    } catch (ExecutionException e) {
      throw new IOException("cannot read the floor: " + e.getCause(), e);
    }
  }
}
