package io.nm4j.cli.bench;

import io.nm4j.cli.bench.Plan.Api;
import io.nm4j.cli.bench.Plan.Measure;
import org.HdrHistogram.Histogram;

/** Rounds of one workload at one size. Both sides make the same calls. One thread at a time. */
public final class Trial implements AutoCloseable {
  private static final int CHECKED_BYTES = 4 << 20;

  private final Pair pair;
  private final Stopwatch stopwatch = new Stopwatch();
  private final Workload workload;

  private Trial(Pair pair, Measure measure, Api api, Payloads payloads) {
    this.pair = pair;
    boolean latency = measure == Measure.LATENCY;
    if (api == Api.BUFFER || api == Api.SEGMENT) {
      var slots = new Slots(pair.node(), api, payloads);
      workload =
          latency ? new SegmentPingPong(pair, slots, stopwatch) : new SegmentStream(pair, slots);
    } else {
      workload =
          latency ? new PingPong(pair, api, payloads, stopwatch) : new OneWay(pair, api, payloads);
    }
  }

  public static Trial open(Pair pair, Measure measure, Api api, int size) {
    return new Trial(pair, measure, api, new Payloads(size, false));
  }

  /**
   * Moves messages that all differ, and compares every byte. Call it after the timing, so that the
   * compiler has not seen its branches while the clock runs.
   *
   * @throws IllegalStateException if one does not arrive as it was sent
   */
  public static void check(Pair pair, Measure measure, Api api, int size) {
    try (var trial = new Trial(pair, measure, api, new Payloads(size, true))) {
      trial.round(Math.clamp(CHECKED_BYTES / Math.max(1, size), 4, 1024), false);
    }
  }

  /**
   * Returns the nanoseconds that a round took, which mean something on the leader only.
   *
   * @param count a power of two, from 2
   * @param laps whether to time each round trip too, which costs a clock read for each
   */
  public long round(int count, boolean laps) {
    stopwatch.turn(laps && pair.leads());
    pair.meet();
    long start = System.nanoTime();
    workload.run(count);
    return System.nanoTime() - start;
  }

  Histogram laps() {
    return stopwatch.laps;
  }

  @Override
  public void close() {
    workload.close();
  }
}
