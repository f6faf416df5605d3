package io.nm4j.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;

/**
 * The least latency there can be between the two ranks: they bounce one cache line. It changes
 * severalfold with where the cores are, so a result means little without it.
 */
final class LatencyFloor {
  private static final VarHandle WORD = JAVA_LONG.varHandle();
  private static final int BATCHES = 31;
  private static final long BATCH_NANOS = 3_000_000;
  private static final int BOUNCES_PER_CLOCK_READ = 128;
  private static final int SPINS_BEFORE_YIELD = 2000;
  private static final long STOP = -1;

  /** Long enough for both progress threads to stop spinning and leave the cores to us. */
  private static final Duration SETTLE = Duration.ofMillis(5);

  private final BenchSession session;
  private final MemorySegment line;

  LatencyFloor(BenchSession session) throws IOException {
    this.session = session;
    String mine = session.leads() ? Files.createTempFile("nm4j-floor", null).toString() : "";
    Path file = Path.of(mine + session.exchange(mine));
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      line = channel.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES, Arena.global());
      session.barrier();
    } finally {
      Files.deleteIfExists(file);
    }
  }

  /** Nanoseconds one way, on the leader: the median of short batches. */
  double measure() throws InterruptedException {
    session.barrier();
    Thread.sleep(SETTLE);
    if (!session.leads()) {
      for (long seen = 0; (seen = awaitChange(seen)) != STOP; ) {
        WORD.setRelease(line, 0L, ++seen);
      }
      WORD.setRelease(line, 0L, 0L);
      return Double.NaN;
    }
    double[] batches = new double[BATCHES];
    Arrays.setAll(batches, _ -> batch());
    WORD.setRelease(line, 0L, STOP);
    awaitChange(STOP);
    Arrays.sort(batches);
    return batches[BATCHES / 2];
  }

  private double batch() {
    long start = System.nanoTime();
    long first = (long) WORD.getAcquire(line, 0L);
    long value = first;
    long elapsed;
    // The clock is read often at first, since on a busy machine a bounce can take a time slice.
    for (int bounces = 1; (elapsed = System.nanoTime() - start) < BATCH_NANOS || value == first; ) {
      value = bounce(value, bounces);
      bounces = Math.min(2 * bounces, BOUNCES_PER_CLOCK_READ);
    }
    return (double) elapsed / (value - first);
  }

  private long bounce(long value, int times) {
    for (int i = 0; i < times; i++) {
      WORD.setRelease(line, 0L, ++value);
      value = awaitChange(value);
    }
    return value;
  }

  @SuppressWarnings("ThreadPriorityCheck") // The other rank may need this very core.
  private long awaitChange(long known) {
    long value;
    for (int spins = 1; (value = (long) WORD.getAcquire(line, 0L)) == known; spins++) {
      if (spins % SPINS_BEFORE_YIELD == 0) {
        Thread.yield();
      } else {
        Thread.onSpinWait();
      }
    }
    return value;
  }
}
