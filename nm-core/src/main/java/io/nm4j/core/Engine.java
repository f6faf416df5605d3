package io.nm4j.core;

import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.UnusableException;
import io.nm4j.core.failure.Failure;
import io.nm4j.core.failure.FailureException;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.gate.GateCore;
import io.nm4j.core.gate.GateTable;
import io.nm4j.core.gate.Token;
import io.nm4j.core.gate.Visits;
import io.nm4j.core.memory.Region;
import io.nm4j.core.memory.Regions;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.receive.Matcher;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.time.Timers;
import io.nm4j.core.wire.Allowance;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wire.Stage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One node's engine. Whoever makes it adds the drivers, and then has its {@link #loop} driven: by a
 * progress thread, or step by step. From then on its public methods are for any thread, unless they
 * say otherwise.
 */
public final class Engine {
  private static final long CLOSE_CHECK = 500_000;
  private static final long FAREWELL_PATIENCE = 500_000_000;

  private final Settings settings;
  private final Platform platform;
  private final Counters counters = new Counters();
  private final List<Driver> drivers = new ArrayList<>();
  private final Map<String, String> idleDrivers = new LinkedHashMap<>();
  private final NodeId id;
  private final byte[] token = new byte[Contact.TOKEN_BYTES];
  private final Loop loop;
  private final Regions regions;
  private final Matcher matcher;
  private final GateTable gates;
  private final Visits visits;
  private final Timers.Timer closeCheck;
  private final CompletableFuture<@Nullable Failure> closed = new CompletableFuture<>();
  private long farewellDeadline = Long.MAX_VALUE;

  /** Takes a function that makes the object which stands for a gate in the API. */
  public Engine(Settings settings, Platform platform, Function<GateCore, Object> attach) {
    this.settings = settings;
    this.platform = platform;
    id =
        settings.get(EngineSettings.PROBE)
            ? NodeId.randomProbe(platform.random())
            : NodeId.random(platform.random());
    platform.random().nextBytes(token);
    loop = new Loop(new Timers(platform.clock()));
    regions = new Regions(loop, platform.random(), counters);
    matcher = new Matcher(loop, regions, settings.get(EngineSettings.MESSAGE_LIMIT));
    closeCheck = loop.timers().timer(this::finishClosing);
    Allowance allowance =
        new Allowance(
            settings.get(EngineSettings.TAG_WINDOW).intValue(),
            settings.get(EngineSettings.GATE_BUDGET).intValue());
    GateContext context =
        new GateContext(
            id,
            new Token(token),
            loop,
            matcher,
            new Stage(),
            regions,
            drivers,
            idleDrivers,
            allowance,
            settings.get(EngineSettings.PEER_TIMEOUT),
            settings.get(EngineSettings.SEND_LIMIT),
            platform.random(),
            counters,
            attach);
    gates = new GateTable(context, settings.get(EngineSettings.GATE_LIMIT));
    visits = new Visits(context);
  }

  /** What a driver is built with. */
  public DriverHost host() {
    return new Host();
  }

  /** Adds a driver, less preferred than those before it. Only before the loop is driven. */
  public void add(Driver driver) {
    drivers.add(driver);
    loop.add(driver);
  }

  /** Records why a driver is not running. Only before the loop is driven. */
  public void skip(String driver, String reason) {
    idleDrivers.put(driver, reason);
  }

  public Map<String, String> idleDrivers() {
    return Collections.unmodifiableMap(idleDrivers);
  }

  /** The running driver of a name, if there is one. Only in the loop, or before it is driven. */
  public @Nullable Driver driver(String name) {
    return drivers.stream().filter(driver -> driver.name().equals(name)).findAny().orElse(null);
  }

  /** Hands this node's contact to whoever proves a secret. Only before the loop is driven. */
  public void openDoor(String secret) {
    gates.openDoor(secret, contact());
  }

  /** Only in the loop. */
  public Visits visits() {
    return visits;
  }

  public List<GateCore> gates() {
    return gates.snapshot();
  }

  public Counters ownCounters() {
    return counters;
  }

  public NodeId id() {
    return id;
  }

  public Loop loop() {
    return loop;
  }

  public Matcher matcher() {
    return matcher;
  }

  /** The node's own counters and those of its gates. */
  public SortedMap<String, Long> counters() {
    SortedMap<String, Long> values = gates.counters();
    counters.snapshot().forEach((name, count) -> values.merge(name, count, Long::sum));
    return values;
  }

  /** How peers reach this node. Only in the loop, or before it is driven. */
  public Contact contact() {
    return contact(Driver::address);
  }

  /** The contact of a rank, widened for {@link #preconnect}. Only in the loop. */
  public Contact wideContact(int rank, int size) {
    return contact(driver -> driver.wideAddress(rank, size));
  }

  /**
   * Prepares a link to another rank, on the driver that dialling would choose. Only in the loop.
   */
  public void preconnect(int peerRank, Contact peer) {
    for (Driver driver : drivers) {
      byte[] address = peer.address(driver.name());
      if (address != null && reaches(driver, address)) {
        try {
          driver.preconnect(peerRank, address);
        } catch (UnusableException e) {
          System.getLogger("io.nm4j")
              .log(
                  System.Logger.Level.WARNING,
                  "rank {0} will be connected on first use instead: {1}",
                  peerRank,
                  e.getMessage());
        }
        return;
      }
    }
  }

  public GateCore gate(Contact peer) throws FailureException {
    return gates.gate(peer);
  }

  public Region allocate(long size) {
    return regions.allocate(size, drivers.stream().anyMatch(Driver::movesMemoryDirectly));
  }

  /** Completes when the engine has stopped, with a failure if completed sends may be lost. */
  public CompletableFuture<@Nullable Failure> closed() {
    return closed;
  }

  /** Starts to close. */
  public void close() {
    loop.submit(
        () -> {
          if (!closeCheck.isSet() && !closed.isDone()) {
            Failure why = Failure.closed("node " + id + " is closed");
            gates.close(why);
            visits.close(why);
            matcher.end(why);
            finishClosing();
          }
        });
  }

  /**
   * Fails everything at once, with no word to the peers. Only in the loop, or before it is driven.
   */
  public void abort(Throwable cause) {
    Failure why = Failure.lost("the engine of node " + id + " failed: " + cause, cause);
    try {
      gates.abort(why);
      visits.close(why);
      matcher.end(why);
    } finally {
      stop(why);
    }
  }

  private void finishClosing() {
    long now = loop.timers().now();
    if (gates.isEmpty()) {
      farewellDeadline = Math.min(farewellDeadline, now + FAREWELL_PATIENCE);
      if (now >= farewellDeadline || drivers.stream().allMatch(Driver::settled)) {
        stop(gates.unreportedLoss());
        return;
      }
    }
    closeCheck.setIn(CLOSE_CHECK);
  }

  private void stop(@Nullable Failure loss) {
    if (closed.isDone()) {
      return;
    }
    loop.stop();
    closeCheck.cancel();
    try {
      regions.deregister();
      drivers.reversed().forEach(Driver::close);
      regions.abandonUsers();
    } finally {
      closed.complete(loss);
    }
  }

  private Contact contact(Function<Driver, byte[]> address) {
    Map<String, byte[]> addresses = new LinkedHashMap<>();
    drivers.forEach(driver -> addresses.put(driver.name(), address.apply(driver)));
    return new Contact(id, token, addresses);
  }

  private static boolean reaches(Driver driver, byte[] address) {
    try {
      return !driver.routes(address).isEmpty();
    } catch (UnusableException outOfReach) {
      return false;
    }
  }

  private final class Host implements DriverHost {
    @Override
    public Settings settings() {
      return settings;
    }

    @Override
    public Counters counters() {
      return counters;
    }

    @Override
    public Timers timers() {
      return loop.timers();
    }

    @Override
    public RandomGenerator random() {
      return platform.random();
    }

    @Override
    public Descriptors descriptors() {
      return platform.descriptors();
    }

    @Override
    public boolean isEngineThread() {
      return loop.inLoop();
    }

    @Override
    public @Nullable LinkListener accept(Driver driver, Link link) {
      return gates.accept(driver.name(), link);
    }
  }
}
