package io.nm4j.test.simulation;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.counter.Counter;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.time.Timers;
import io.nm4j.ibverbs.IbverbsDriver;
import io.nm4j.softhca.Adapter;
import io.nm4j.verbs.Verbs;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A real node whose progress thread is played by events of the fabric. It polls, arms and sleeps as
 * that thread does, with the fabric moving on between the steps. Once asleep it runs only when a
 * descriptor, a timer or a command wakes it.
 */
public final class SimulatedNode implements Descriptors {

  private enum Phase {
    POLLING,
    ARMING,
    ASLEEP
  }

  public final Adapter adapter;
  final Ports ports;
  public final Node node;
  public final Engine engine;

  /** How many of the coming allocations fail. */
  int failingAllocations;

  boolean everOutOfMemory;

  private final Cluster cluster;
  private final Map<Integer, Runnable> handlers = new TreeMap<>();
  private final int preconnectLimit;
  private final Counter packets;
  private final Counter datagrams;
  private Phase phase = Phase.POLLING;
  private long turn;
  private long busyUntil;
  private boolean turnIsNear;
  private boolean paused;
  private boolean crashed;

  SimulatedNode(Cluster cluster, Adapter adapter, Verbs devices, Map<String, String> settings) {
    this.cluster = cluster;
    this.adapter = adapter;
    ports = devices instanceof Ports several ? several : Ports.of(adapter);
    Platform platform =
        new Platform(
            this::clock,
            cluster.random.split(),
            this,
            this::perhapsFailAllocation,
            (call, then) -> cluster.fabric.schedule(cluster.fabric.runElsewhere(call), then));
    node =
        NodeAccess.get()
            .openThreadless(new Settings(settings), platform, made -> addDriver(made, devices));
    engine = NodeAccess.get().wholeEngine(node);
    preconnectLimit = Integer.parseInt(settings.getOrDefault("join.preconnect", "64"));
    packets = engine.ownCounters().counter("ibverbs.receives");
    datagrams = engine.ownCounters().counter("ibverbs.datagrams.received");
    engine.loop().onSubmit(this::wake);
    wake();
  }

  IbverbsDriver driver() {
    return (IbverbsDriver) Objects.requireNonNull(engine.driver(DriverNames.IBVERBS));
  }

  Gate gate(SimulatedNode peer) {
    return node.gate(peer.node.url());
  }

  /** The value of one of the driver's counters. */
  long counter(String name) {
    return engine.ownCounters().counter("ibverbs." + name).get();
  }

  /** Makes a call that would wait in real time outside the loop, such as a {@code close}. */
  void submit(Runnable call) {
    engine.loop().submit(call);
  }

  /** Stops the process, but not its device. */
  public void pause() {
    paused = true;
  }

  public void resume() {
    paused = false;
    wake();
  }

  /** Makes the heap run out in a timer. */
  void failInTimer(long delayNanos) {
    submit(() -> engine.loop().schedule(delayNanos, this::throwOutOfMemory));
  }

  /** Whether its process has ended, or its engine has failed. */
  boolean hasCrashed() {
    return crashed;
  }

  /** Ends the process with no word to anyone. The abort only gives its memory back. */
  public void crash() {
    if (!crashed && !engine.closed().isDone()) {
      crashed = true;
      failingAllocations = 0;
      ports.adapters().forEach(Adapter::kill);
      engine.loop().submit(() -> engine.abort(new IllegalStateException("crashed")));
      while (!engine.closed().isDone()) {
        step();
      }
    }
  }

  /** Starts to close. {@code Node.close} would wait in real time. */
  CompletableFuture<@Nullable Failure> close() {
    engine.close();
    return engine.closed();
  }

  /** Makes every pair of ranks ready as a launcher would, before any of them has run. */
  static void preconnect(List<SimulatedNode> ranks) {
    var contacts =
        ranks.stream()
            .map(
                rank ->
                    rank.engine.rankUrl(
                        ranks.indexOf(rank), ranks.size(), rank.preconnectLimit, _ -> false))
            .toList();
    for (int own = 0; own < ranks.size(); own++) {
      for (int other = 0; other < ranks.size(); other++) {
        if (other != own) {
          ranks.get(own).engine.preconnect(other, contacts.get(other));
        }
      }
    }
  }

  @Override
  public void watch(int fd, Runnable onReadable) {
    handlers.put(fd, onReadable);
    cluster.descriptorOwners.put(fd, this);
  }

  @Override
  public void unwatch(int fd) {
    handlers.remove(fd);
    cluster.descriptorOwners.remove(fd);
  }

  void wake() {
    if (!turnIsNear) {
      turnIsNear = true;
      boolean slow = cluster.hostsStall && cluster.random.nextInt(16) == 0;
      takeTurnIn(cluster.random.nextLong(100, slow ? 100_000 : 3_000));
    }
  }

  /** The fabric's time, plus that for which this node's own control calls have blocked it. */
  private long clock() {
    busyUntil = Math.max(busyUntil, cluster.fabric.callerTime());
    return busyUntil;
  }

  private void perhapsFailAllocation() {
    if (failingAllocations > 0) {
      failingAllocations--;
      throwOutOfMemory();
    }
  }

  private void throwOutOfMemory() {
    everOutOfMemory = true;
    throw new OutOfMemoryError("injected");
  }

  /** One cycle. An error that escapes it fails the engine, as it does on a progress thread. */
  private int step() {
    try {
      return engine.loop().step();
    } catch (OutOfMemoryError e) {
      crashed = true;
      engine.loop().runInLoop(() -> engine.abort(e));
      return engine.loop().step();
    }
  }

  private void addDriver(Engine made, Verbs devices) {
    try {
      made.add(IbverbsDriver.open(made.host(), devices));
    } catch (UnusableException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private void takeTurnIn(long nanos) {
    long mine = ++turn;
    cluster.fabric.schedule(
        nanos,
        () -> {
          if (mine == turn && busyUntil > cluster.fabric.now()) {
            takeTurnIn(busyUntil - cluster.fabric.now());
          } else if (mine == turn) {
            turnIsNear = false;
            takeTurn();
            var _ = clock();
          }
        });
  }

  private void takeTurn() {
    if (paused || engine.closed().isDone()) {
      return;
    }
    if (phase == Phase.ARMING) {
      fallAsleep();
      return;
    }
    // A busy engine looks at its descriptors only now and then.
    boolean slept = phase == Phase.ASLEEP;
    boolean signalled = slept && anyReadable();
    long arrivals = packets.get() + datagrams.get();
    int work = step();
    if (slept && !signalled && packets.get() + datagrams.get() != arrivals) {
      // Without this check, the next liveness timer would hide the hang.
      throw new AssertionError("a node slept through a packet, and no descriptor woke it");
    }
    if (slept || cluster.random.nextInt(4) == 0) {
      work += runHandlers();
    }
    phase = work > 0 ? Phase.POLLING : Phase.ARMING;
    wake();
  }

  private void fallAsleep() {
    phase = engine.loop().arm() ? Phase.ASLEEP : Phase.POLLING;
    Timers timers = engine.loop().timers();
    if (phase == Phase.POLLING || anyReadable()) {
      wake();
    } else if (timers.earliest() != Long.MAX_VALUE) {
      takeTurnIn(timers.earliest() - timers.now());
    }
  }

  private boolean anyReadable() {
    return handlers.keySet().stream().anyMatch(cluster.fabric::isReadable);
  }

  private int runHandlers() {
    int count = 0;
    // Handlers run inside the loop, where callbacks may take the engine's fast paths.
    for (int fd : List.copyOf(handlers.keySet())) {
      if (cluster.fabric.isReadable(fd)) {
        count++;
        Runnable handler = () -> handlers.getOrDefault(fd, () -> {}).run();
        engine.loop().runInLoop(() -> engine.loop().defer(handler));
      }
    }
    return count;
  }
}
