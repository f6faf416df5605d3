package io.nm4j.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/**
 * Two threads or processes take turns to increment one word of shared memory. One calls {@link
 * #lead} while the other calls {@link #echo}. The word is 0 before and after.
 */
public record CacheLinePingPong(MemorySegment line) {
  private static final VarHandle WORD = JAVA_LONG.varHandle();
  private static final int BOUNCES_PER_CLOCK_READ = 128;
  private static final int SPINS_BEFORE_YIELD = 2000;
  private static final long STOP = -1;

  /** Returns the nanoseconds one way, as the median of some batches. */
  public double lead(int batches, long batchNanos) {
    double[] nanos = new double[batches];
    Arrays.setAll(nanos, _ -> batch(batchNanos));
    WORD.setRelease(line, 0L, STOP);
    awaitChange(STOP);
    Arrays.sort(nanos);
    return nanos[batches / 2];
  }

  public void echo() {
    for (long seen = 0; (seen = awaitChange(seen)) != STOP; ) {
      WORD.setRelease(line, 0L, ++seen);
    }
    WORD.setRelease(line, 0L, 0L);
  }

  private double batch(long batchNanos) {
    long start = System.nanoTime();
    long first = (long) WORD.getAcquire(line, 0L);
    long value = first;
    long elapsed;
    // The clock is read often at first, since on a busy machine a bounce can take a time slice.
    for (int bounces = 1; (elapsed = System.nanoTime() - start) < batchNanos || value == first; ) {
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

  @SuppressWarnings("ThreadPriorityCheck") // The other side may be waiting for this core.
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
