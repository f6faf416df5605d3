package io.nm4j.benchmarks.micro;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

class SteadyStateTest {
  private static final int BATCHES = 8;

  @Test
  void aBouncingMessageAllocatesNothing() {
    DriverCost benchmark = new DriverCost();
    benchmark.serve();
    try {
      assertThat(bytesForEachMessage(benchmark::sendAndReceive)).isZero();
    } finally {
      benchmark.close();
    }
  }

  @Test
  void aStreamAllocatesNothingForEachMessage() {
    Packing benchmark = new Packing();
    benchmark.stream();
    try {
      assertThat(bytesForEachMessage(benchmark::packAndUnpack)).isZero();
    } finally {
      benchmark.close();
    }
  }

  /**
   * The least of several batches, rounded down: loading a class and setting a timer do allocate.
   */
  private static long bytesForEachMessage(LongSupplier batch) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long least = Long.MAX_VALUE;
    long arrived = batch.getAsLong();
    for (int i = 0; i < BATCHES; i++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      long messages = batch.getAsLong() - arrived;
      least = Math.min(least, (threads.getCurrentThreadAllocatedBytes() - before) / messages);
      arrived += messages;
    }
    return least;
  }
}
