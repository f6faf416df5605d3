package io.nm4j.benchmarks.side;

import io.nm4j.Node;
import io.nm4j.cli.bench.Pair;
import io.nm4j.cli.bench.Plan;
import io.nm4j.cli.bench.Trial;
import io.nm4j.ranks.World;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The workloads of {@code nm4j bench}, on nodes that may have idle gates too. */
final class Nm4jPlayer implements Player {
  private final boolean leads;
  private final String driver;
  private final Plan.Measure measure;
  private final Plan.Api api;
  private final int idleGates;
  private final @Nullable World world;
  private final Node node;
  private final Map<Integer, Trial> trials = new HashMap<>();
  private @Nullable Pair pair;

  Nm4jPlayer(boolean leads, String driver, Plan.Measure measure, Plan.Api api, int idleGates) {
    this.leads = leads;
    this.driver = driver;
    this.measure = measure;
    this.api = api;
    this.idleGates = idleGates;
    world = api == Plan.Api.ALLREDUCE ? World.join() : null;
    node = world != null ? world.node() : Nodes.open(driver);
  }

  @Override
  public String address() {
    return node.url().encode();
  }

  @Override
  public void connect(String address) throws IOException {
    pair = new Pair(node, Nodes.connect(node, address, driver), leads, world);
    if (idleGates > 0) {
      if (leads) {
        Crowd.start(driver, idleGates, address(), address);
      }
      Crowd.admit(node, driver, idleGates);
    }
  }

  @Override
  public double play(int size, int count) {
    Trial trial = trials.computeIfAbsent(size, _ -> Trial.open(pair(), measure, api, size));
    return (double) trial.round(count, false) / count;
  }

  @Override
  public void check(int size) {
    Trial.check(pair(), measure, api, size);
  }

  private Pair pair() {
    return Objects.requireNonNull(pair);
  }
}
