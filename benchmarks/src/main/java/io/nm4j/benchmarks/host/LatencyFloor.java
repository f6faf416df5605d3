package io.nm4j.benchmarks.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The time for one cache line to pass between the host's two cores. A thread that is pinned to each
 * does the bouncing, and sleeps between readings. One thread at a time.
 */
final class LatencyFloor implements AutoCloseable {
  private static final int BATCHES = 7;
  private static final long BATCH_NANOS = 500_000;
  private static final int BOUNCES_PER_CLOCK_READ = 64;
  private static final int WARM_UP_READINGS = 30;
  private static final long STOP = -1;

  /** The middle of an array, so that nothing else is in its cache line or the ones beside it. */
  private static final int WORD = 32;

  private final AtomicLongArray line = new AtomicLongArray(2 * WORD);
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
    line.set(WORD, 0);
    Future<?> echo = cores.get(1).submit(this::echo);
    double nanos = result(cores.get(0).submit(this::lead));
    var _ = result(echo);
    return nanos;
  }

  @Override
  public void close() {
    cores.forEach(ExecutorService::shutdown);
  }

  private double lead() {
    double[] batches = new double[BATCHES];
    Arrays.setAll(batches, _ -> batch());
    line.setRelease(WORD, STOP);
    Arrays.sort(batches);
    return Math.round(10 * batches[BATCHES / 2]) / 10.0;
  }

  private double batch() {
    long start = System.nanoTime();
    long first = line.getAcquire(WORD);
    long value = first;
    long elapsed;
    do {
      for (int i = 0; i < BOUNCES_PER_CLOCK_READ; i++) {
        line.setRelease(WORD, ++value);
        value = awaitChange(value);
      }
      elapsed = System.nanoTime() - start;
    } while (elapsed < BATCH_NANOS);
    return (double) elapsed / (value - first);
  }

  private void echo() {
    for (long seen = 0; (seen = awaitChange(seen)) != STOP; ) {
      line.setRelease(WORD, ++seen);
    }
  }

  private long awaitChange(long known) {
    long value;
    while ((value = line.getAcquire(WORD)) == known) {
      Thread.onSpinWait();
    }
    return value;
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
