package io.nm4j.cli.bench;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.cli.bench.BenchPlan.Api;
import io.nm4j.cli.bench.BenchPlan.Measure;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;

/**
 * Checks and measures one pair of ports, on a node that has no other. Both hosts make each call.
 */
record PairCheck(BenchSession control, HostPorts.Usable own, Duration time) {
  /** Around the inline size, the MTU, a packet and an RDMA request. */
  private static final List<Integer> SIZES = List.of(8, 200, 4_097, 16_385, 300_000);

  private static final int WINDOW_BYTES = 100_000;

  /** Long enough for two ports that have a path to connect. */
  private static final String TIMEOUT = "3s";

  /**
   * What the leader found.
   *
   * @param problem empty if every check passed
   * @param connected false if no path joins the ports, which is as it should be between two rails
   */
  record Result(
      boolean connected, String problem, double latencyNanos, double gigabits, String counters) {
    static Result failed(boolean connected, RuntimeException e) {
      return new Result(connected, String.valueOf(e.getMessage()), Double.NaN, Double.NaN, "");
    }
  }

  Result run(NodeConfig base, boolean timeoutIsSet) throws InterruptedException {
    NodeConfig config =
        base.with("drivers", "ibverbs").with("ib.device", own.setting()).with("rails", "1");
    boolean exchanged = false;
    boolean connected = false;
    try (Node node = Node.open(timeoutIsSet ? config : config.with("peer.timeout", TIMEOUT))) {
      exchanged = true;
      String theirs = control.exchange(node.url().encode());
      if (!theirs.startsWith("nm4j:")) {
        throw new IllegalStateException("on the other host: " + theirs);
      }
      Gate gate = node.gate(NodeUrl.parse(theirs));
      BenchSession session = new BenchSession(node, gate, control.leads(), null);
      session.barrier();
      connected = true;
      return measure(session);
    } catch (RuntimeException e) {
      if (!exchanged) {
        var _ = control.exchange("cannot open the port: " + e.getMessage());
      }
      return Result.failed(connected || e instanceof IllegalStateException, e);
    }
  }

  private Result measure(BenchSession session) throws InterruptedException {
    for (int size : SIZES) {
      WorkloadRunner.check(session, Measure.BANDWIDTH, Api.SEGMENT, size);
    }
    checkWindows(session);
    Report latency = bench(session, Measure.LATENCY, Api.DECODER, Perftest.LATENCY.size);
    Report bandwidth = bench(session, Measure.BANDWIDTH, Api.BUFFER, Perftest.BANDWIDTH.size);
    String counters =
        session.node().counters().entrySet().stream()
            .filter(it -> it.getValue() != 0 && it.getKey().matches("(ibverbs|access|rails)\\..*"))
            .toList()
            .toString();
    return new Result(true, "", latency.median(), bandwidth.median() * Byte.SIZE, counters);
  }

  /** Each side writes to the other's window, reads that back, and adds to it. */
  private static void checkWindows(BenchSession session) {
    try (RegisteredBuffer buffer = session.node().allocate(WINDOW_BYTES + Long.BYTES)) {
      String handle =
          session.exchange(Base64.getEncoder().encodeToString(buffer.exposeWritable().handle()));
      RemoteWindow window = session.peer().window(Base64.getDecoder().decode(handle));
      byte[] written = new byte[WINDOW_BYTES];
      new SplittableRandom(WINDOW_BYTES).nextBytes(written);
      byte[] read = new byte[WINDOW_BYTES];
      window
          .put(0, MemorySegment.ofArray(written))
          .then(window.get(0, MemorySegment.ofArray(read)))
          .block();
      Long sum =
          window.fetchAndAdd(WINDOW_BYTES, 7).then(window.fetchAndAdd(WINDOW_BYTES, 1)).block();
      if (!Arrays.equals(written, read) || Objects.requireNonNull(sum) != 7) {
        throw new IllegalStateException("a window did not hold what was written to it");
      }
      session.barrier();
    }
  }

  private Report bench(BenchSession session, Measure measure, Api api, int size)
      throws InterruptedException {
    return new Bench(session, new BenchPlan(measure, api, size, time, false, false), null)
        .runQuietly();
  }
}
