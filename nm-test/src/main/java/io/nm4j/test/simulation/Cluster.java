package io.nm4j.test.simulation;

import io.nm4j.core.setting.Units;
import io.nm4j.softhca.Adapter;
import io.nm4j.softhca.Profile;
import io.nm4j.softhca.fabric.SimulatedFabric;
import io.nm4j.verbs.Verbs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;

/** Whole nodes on the simulated fabric, in virtual time. A seed decides everything. One thread. */
public final class Cluster implements AutoCloseable {
  /** Far more than any test needs, so reaching it means that something spins. */
  private static final long MOST_EVENTS = 50_000_000;

  public final SimulatedFabric fabric;
  final SplittableRandom random;
  final Map<Integer, SimulatedNode> descriptorOwners = new HashMap<>();

  /** Whether a node now and then takes up to 100 µs for a step, as a busy host does. */
  boolean hostsStall = true;

  private final List<SimulatedNode> nodes = new ArrayList<>();
  private long events;
  private long mostEvents = MOST_EVENTS;

  public Cluster(long seed) {
    random = new SplittableRandom(seed);
    fabric = new SimulatedFabric(random.nextLong());
    fabric.setOnReadable(
        descriptor -> {
          SimulatedNode owner = descriptorOwners.get(descriptor);
          if (owner != null) {
            owner.wake();
          }
        });
  }

  /** Opens a node on an adapter of its own, with settings such as {@code ib.memory=128k}. */
  public SimulatedNode node(Profile profile, String... settings) {
    return node(fabric.add(profile), settings);
  }

  SimulatedNode node(Adapter adapter, String... settings) {
    return node(adapter, adapter, settings);
  }

  SimulatedNode node(Ports ports, String... settings) {
    return node(ports.get(0), ports, settings);
  }

  SimulatedNode node(Adapter adapter, Verbs devices, String... settings) {
    Map<String, String> values = new HashMap<>();
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      values.put(parts[0], parts[1]);
    }
    nodes.add(new SimulatedNode(this, adapter, devices, values));
    return nodes.getLast();
  }

  public void allowEvents(long most) {
    mostEvents = most;
  }

  public void run(Duration time) {
    runUntil(time, () -> false);
  }

  /** Runs until a condition holds, which it must within a time. */
  public void await(Duration limit, BooleanSupplier condition) {
    runUntil(limit, condition);
    if (!condition.getAsBoolean()) {
      throw new AssertionError(
          "still waiting after " + Units.formatDuration(limit) + " of virtual time");
    }
  }

  @Override
  public void close() {
    nodes.forEach(SimulatedNode::crash);
  }

  private void runUntil(Duration limit, BooleanSupplier condition) {
    long end = fabric.now() + limit.toNanos();
    while (!condition.getAsBoolean()) {
      if (fabric.nextEventTime() > end) {
        fabric.advanceTo(end);
        return;
      }
      fabric.step();
      if (++events > mostEvents) {
        throw new AssertionError("the nodes never come to rest");
      }
    }
  }
}
