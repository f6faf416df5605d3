package io.nm4j.cli.bench;

import io.nm4j.cli.bench.BenchPlan.Api;
import io.nm4j.cli.bench.BenchPlan.Measure;
import org.HdrHistogram.Histogram;

/** Rounds of one workload at one size. Both sides make the same calls. One thread at a time. */
final class WorkloadRunner implements AutoCloseable {
  private static final int CHECKED_BYTES = 4 << 20;

  private final BenchSession session;
  private final RoundTripTimer timer = new RoundTripTimer();
  private final Workload workload;

  private WorkloadRunner(BenchSession session, Measure measure, Api api, Payloads payloads) {
    this.session = session;
    boolean latency = measure == Measure.LATENCY;
    if (api == Api.BUFFER || api == Api.SEGMENT) {
      var buffers = new MessageBuffers(session.node(), api, payloads);
      workload =
          latency
              ? new SegmentPingPong(session, buffers, timer)
              : new SegmentStream(session, buffers);
    } else {
      workload =
          latency
              ? new PingPong(session.peer(), session.leads(), session.world(), api, payloads, timer)
              : new MessageStream(session, api, payloads);
    }
  }

  static WorkloadRunner open(BenchSession session, Measure measure, Api api, int size) {
    return new WorkloadRunner(session, measure, api, new Payloads(size, false));
  }

  /**
   * Sends messages that all differ, and compares every byte. Call it after the timing, so that the
   * JIT compiler leaves the checking branches out of the timed code.
   *
   * @throws IllegalStateException if one does not arrive as it was sent
   */
  static void check(BenchSession session, Measure measure, Api api, int size) {
    try (var runner = new WorkloadRunner(session, measure, api, new Payloads(size, true))) {
      runner.round(Math.clamp(CHECKED_BYTES / Math.max(1, size), 4, 1024), false);
    }
  }

  /**
   * Returns the nanoseconds that a round took. Only the leader's result is meaningful.
   *
   * @param count a power of two, from 2
   * @param roundTrips whether to time each round trip too, which costs a clock read for each
   */
  long round(int count, boolean roundTrips) {
    timer.setEnabled(roundTrips && session.leads());
    session.barrier();
    long start = System.nanoTime();
    workload.run(count);
    return System.nanoTime() - start;
  }

  Histogram roundTrips() {
    return timer.roundTrips;
  }

  @Override
  public void close() {
    workload.close();
  }
}
