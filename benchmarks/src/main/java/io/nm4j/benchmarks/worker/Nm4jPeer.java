package io.nm4j.benchmarks.worker;

import io.nm4j.Node;
import io.nm4j.cli.bench.BenchPlan;
import io.nm4j.cli.bench.BenchSession;
import io.nm4j.cli.bench.WorkloadRunner;
import io.nm4j.ranks.World;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The workloads of {@code nm4j bench}, on nodes that may have idle gates too. */
final class Nm4jPeer implements BenchmarkPeer, Endpoint {
  private final boolean leads;
  private final String driver;
  private final BenchPlan.Measure measure;
  private final BenchPlan.Api api;
  private final int idleGates;
  private final @Nullable World world;
  private final Node node;
  private final Map<Integer, WorkloadRunner> runners = new HashMap<>();
  private @Nullable BenchSession session;

  Nm4jPeer(
      boolean leads, String driver, BenchPlan.Measure measure, BenchPlan.Api api, int idleGates) {
    this.leads = leads;
    this.driver = driver;
    this.measure = measure;
    this.api = api;
    this.idleGates = idleGates;
    world = api == BenchPlan.Api.ALLREDUCE ? World.join() : null;
    node = world != null ? world.node() : Nodes.open(driver);
  }

  @Override
  public String address() {
    return node.url().encode();
  }

  @Override
  public void connect(String address) throws IOException {
    session = new BenchSession(node, Nodes.connect(node, address, driver), leads, world);
    if (idleGates > 0) {
      if (leads) {
        IdlePeers.start(driver, idleGates, address(), address);
      }
      IdlePeers.accept(node, driver, idleGates);
    }
  }

  @Override
  public double runRound(int size, int count) {
    WorkloadRunner runner =
        runners.computeIfAbsent(size, _ -> WorkloadRunner.open(session(), measure, api, size));
    return (double) runner.round(count, false) / count;
  }

  @Override
  public void check(int size) {
    WorkloadRunner.check(session(), measure, api, size);
  }

  private BenchSession session() {
    return Objects.requireNonNull(session);
  }
}
