package io.nm4j.core;

import io.nm4j.core.budget.NodeBudget;
import io.nm4j.core.collection.Heap;
import io.nm4j.core.counter.Counters;
import io.nm4j.core.driver.Descriptors;
import io.nm4j.core.driver.Driver;
import io.nm4j.core.driver.DriverHost;
import io.nm4j.core.driver.DriverNames;
import io.nm4j.core.driver.Link;
import io.nm4j.core.driver.LinkListener;
import io.nm4j.core.driver.Route;
import io.nm4j.core.gate.GateContext;
import io.nm4j.core.gate.GateEvents;
import io.nm4j.core.gate.GateTable;
import io.nm4j.core.log.Log;
import io.nm4j.core.match.Matcher;
import io.nm4j.core.progress.DescriptorPoller;
import io.nm4j.core.progress.EventLoop;
import io.nm4j.core.progress.LoopOwnership;
import io.nm4j.core.progress.OsScheduler;
import io.nm4j.core.protocol.ProtocolContext;
import io.nm4j.core.protocol.ReassemblyBudget;
import io.nm4j.core.protocol.rma.BufferRegistry;
import io.nm4j.core.rail.RailContext;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.AllocatedBuffer;
import io.nm4j.core.spi.ApplicationProgress;
import io.nm4j.core.spi.CallerProgress;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.FoundNode;
import io.nm4j.core.spi.GateEvent;
import io.nm4j.core.spi.IncomingMessage;
import io.nm4j.core.spi.JobStatus;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.spi.PendingWait;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.spi.TagSpacePolicy;
import io.nm4j.core.strategy.StagingBuffer;
import io.nm4j.core.time.Timers;
import io.nm4j.core.watchdog.Watchdog;
import io.nm4j.core.wire.Contact;
import io.nm4j.core.wire.CreditLimits;
import io.nm4j.core.wire.Feature;
import io.nm4j.core.wire.NodeId;
import io.nm4j.core.wireup.FixedAddressResolver;
import io.nm4j.core.wireup.KeyExchange;
import io.nm4j.core.wireup.Wireup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One node's engine. Whoever makes it adds the drivers, and then has its loop driven: by {@link
 * #start}, or step by step. From then on its methods are for any thread, unless they say otherwise.
 */
public final class Engine implements NodeEngine {
  private static final Log FAILED = Log.error();

  /** The methods, by class name, in which an idle progress thread waits. None runs a callback. */
  public static final Map<String, List<String>> IDLE_METHODS =
      Map.of(
          LoopOwnership.class.getName(), List.of("sleep", "standBy", "closeOnceUnused"),
          OsScheduler.class.getName(), List.of("spin", "yieldCore", "changeCore"),
          DescriptorPoller.class.getName(), List.of("close"));

  private static final long CLOSE_CHECK_INTERVAL = 500_000;

  /** How long a closing node waits for its drivers to finish disconnecting. */
  private static final long DRIVER_CLOSE_TIMEOUT = 500_000_000;

  private final Settings settings;
  private final Platform platform;
  private final Counters counters = new Counters();
  private final List<Driver> drivers = new ArrayList<>();
  private final Map<String, String> idleDrivers = new LinkedHashMap<>();
  private final NodeId id;
  private final byte[] token = new byte[Contact.TOKEN_BYTES];
  private final Duration peerTimeout;
  private final Failure failureWithoutHeap;
  private final EventLoop loop;
  private final LoopOwnership ownership;
  private final BufferRegistry buffers;
  private final Matcher matcher;
  private final GateEvents events;
  private final Watchdog watchdog;
  private final Wireup wireup;
  private final GateTable gates;
  private final FixedAddressResolver resolver;
  private final Timers.Timer closeCheck;
  private final CompletableFuture<@Nullable Failure> closed = new CompletableFuture<>();
  private volatile Supplier<JobStatus> job = () -> JobStatus.NONE;
  private boolean stepped;
  private long driverCloseDeadline = Long.MAX_VALUE;

  /** Takes a function that makes the object which stands for a gate in the API. */
  public Engine(Settings settings, Platform platform, Function<Endpoint, Object> attach) {
    this.settings = settings;
    this.platform = platform;
    Log.prepare();
    RandomGenerator random = platform.random();
    id =
        settings.get(EngineSettings.STATUS_CLIENT)
            ? NodeId.randomStatusClient(random)
            : NodeId.random(random);
    random.nextBytes(token);
    peerTimeout = settings.get(EngineSettings.PEER_TIMEOUT);
    failureWithoutHeap = Failure.lost("the engine of node " + id + " failed, and the heap is full");
    loop = new EventLoop(new Timers(platform.clock()));
    ownership =
        new LoopOwnership(
            loop,
            platform.descriptors() instanceof DescriptorPoller real ? real : new DescriptorPoller(),
            counters,
            this::crash);
    ownership.spinFor(settings.get(EngineSettings.SPIN).toNanos());
    buffers = new BufferRegistry(loop, random, counters);
    matcher = new Matcher(loop, buffers, platform.beforeAllocation());
    closeCheck = loop.timers().timer(this::finishClosing);
    ProtocolContext protocols =
        new ProtocolContext(
            loop,
            matcher,
            new StagingBuffer(),
            buffers,
            new ReassemblyBudget(
                matcher, loop.timers(), settings.get(EngineSettings.MESSAGE_LIMIT)),
            new NodeBudget(
                settings.has(EngineSettings.NODE_BUDGET)
                    ? settings.get(EngineSettings.NODE_BUDGET)
                    : Runtime.getRuntime().maxMemory() / 4,
                loop.timers(),
                counters),
            new CreditLimits(
                settings.get(EngineSettings.TAG_WINDOW).intValue(),
                settings.get(EngineSettings.GATE_BUDGET).intValue()),
            settings.get(EngineSettings.SEND_LIMIT));
    events = new GateEvents(id, counters);
    watchdog = new Watchdog(id, loop, settings.get(EngineSettings.WATCHDOG_THRESHOLD), counters);
    GateContext context =
        new GateContext(
            id,
            protocols,
            new RailContext(
                loop, protocols.budget(), peerTimeout, settings.get(EngineSettings.RAILS)),
            drivers,
            idleDrivers,
            Feature.ALL & settings.get(EngineSettings.FEATURES),
            peerTimeout,
            settings.get(EngineSettings.HEARTBEAT_TIMEOUT),
            random,
            counters,
            events,
            attach);
    wireup = new Wireup(context, token, settings.get(EngineSettings.GATE_LIMIT));
    gates = wireup.gates;
    resolver = new FixedAddressResolver(wireup);
  }

  /** Has the runtime load what {@link #resolve} needs. It may block, so not in the loop. */
  public static void prepareResolve() {
    KeyExchange.prepare();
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

  /** Gives this node's contact to whoever proves a secret. Only before the loop is driven. */
  public void serveFixedAddress(Consumer<Consumer<List<String>>> secrets) {
    wireup.serveFixedAddress(secrets::accept, contact());
  }

  /** See {@link Wireup#acceptCaller}. In the loop. */
  public @Nullable LinkListener acceptCaller(
      String driver,
      Link link,
      Consumer<Consumer<List<String>>> secrets,
      Contact contact,
      Runnable onRefusal) {
    return wireup.acceptCaller(driver, link, secrets::accept, contact, onRefusal);
  }

  /** See {@link FixedAddressResolver#resolveOver}. In the loop. */
  public CompletableFuture<Contact> resolveOver(String driver, Route route, List<String> secrets) {
    CompletableFuture<Contact> found = new CompletableFuture<>();
    resolver.resolveOver(driver, route, secrets, found);
    return found;
  }

  /** Starts the progress thread, and returns it. */
  public Thread start(ThreadFactory threads) {
    Heap.keepReserve();
    buffers.reclaimInBackground();
    Thread thread = ownership.start(threads);
    startWatchdog();
    return thread;
  }

  /** In place of {@link #start}: has a thread of the application drive the loop. */
  public ApplicationProgress leaveToApplication() {
    Heap.keepReserve();
    startWatchdog();
    return ownership.leaveToApplication();
  }

  /** Waits briefly for the thread that all engines share to end, if the last one has stopped. */
  public static void awaitSharedThread() throws InterruptedException {
    Watchdog.awaitExit();
  }

  /** Sets what gets each event, in the loop. Only before the loop is driven. */
  public void onEvent(Consumer<GateEvent> listener) {
    events.listen(listener);
  }

  /** How long a callback has blocked the engine, or 0 if less than {@code watchdog.threshold}. */
  public long blockedNanos() {
    return watchdog.blockedNanos();
  }

  /** Frees an engine whose loop was never driven. */
  public void discard(Throwable cause) {
    loop.runInLoop(() -> abort(cause));
    ownership.closePoller();
  }

  public Map<String, String> idleDrivers() {
    return Collections.unmodifiableMap(idleDrivers);
  }

  /** The running driver of a name, if there is one. In the loop, or before it is driven. */
  public @Nullable Driver driver(String name) {
    return drivers.stream().filter(driver -> driver.name().equals(name)).findAny().orElse(null);
  }

  /** Finds the node that is at a fixed address now. See {@link FixedAddressResolver#resolve}. */
  public CompletableFuture<FoundNode> resolve(
      String name, String driver, List<byte[]> addresses, List<String> secrets) {
    CompletableFuture<FoundNode> found = new CompletableFuture<>();
    loop.execute(() -> resolver.resolve(name, driver, addresses, secrets, found));
    return found;
  }

  public Endpoint gate(Contact peer) throws FailureException {
    return gates.gate(peer);
  }

  public List<Endpoint> gates() {
    return gates.snapshot();
  }

  public NodeId id() {
    return id;
  }

  /** For whoever steps an engine that has no thread. */
  public EventLoop loop() {
    return loop;
  }

  /** The one object through which every message is shown to its receive. */
  public IncomingMessage incoming() {
    return matcher.incoming;
  }

  public Counters ownCounters() {
    return counters;
  }

  /** The node's own counters and those of its gates. */
  public SortedMap<String, Long> counters() {
    SortedMap<String, Long> values = gates.counters();
    counters.snapshot().forEach((name, count) -> values.merge(name, count, Long::sum));
    return values;
  }

  /** Reports each any-gate receive. In the loop. */
  public void reportWaits(Consumer<PendingWait> report) {
    matcher.reportWaits(report);
  }

  /** How peers reach this node. In the loop, or before it is driven. */
  public Contact contact() {
    return contact(Driver::address);
  }

  public AllocatedBuffer allocate(long size) {
    platform.beforeAllocation().run();
    return buffers.allocate(size, drivers.stream().anyMatch(Driver::movesMemoryDirectly));
  }

  @Override
  public EngineExecutor executor() {
    return loop;
  }

  @Override
  public CallerProgress callerProgress() {
    return ownership;
  }

  @Override
  public Selector select(int space, long tag, long mask) {
    return matcher.select(space, tag, mask);
  }

  @Override
  public void setPolicy(int firstSpace, int lastSpace, TagSpacePolicy policy) {
    matcher.policies.set(firstSpace, lastSpace, policy);
  }

  @Override
  public void dropObsolete() {
    matcher.dropObsolete();
  }

  @Override
  public void describeJobBy(Supplier<JobStatus> source) {
    job = source;
  }

  /** In the loop. */
  public JobStatus jobStatus() {
    return job.get();
  }

  /** Makes {@link #isStepped} true. Only before the loop is driven. */
  public void markStepped() {
    stepped = true;
  }

  @Override
  public boolean isStepped() {
    return stepped;
  }

  @Override
  public Duration peerTimeout() {
    return peerTimeout;
  }

  @Override
  public void oversubscribed() {
    if (!settings.has(EngineSettings.SPIN)) {
      ownership.yieldWhilePolling();
      counters.derive("progress.oversubscribed", () -> 1);
    }
  }

  @Override
  public String rankUrl(int rank, int size, int limit, IntPredicate onThisHost) {
    int shm = drivers.stream().map(Driver::name).toList().indexOf(DriverNames.SHM);
    return contact(
            driver -> {
              boolean afterShm = shm >= 0 && drivers.indexOf(driver) > shm;
              return driver.wideAddress(
                  rank, size, limit, peer -> !(afterShm && onThisHost.test(peer)));
            })
        .encode();
  }

  @Override
  public void preconnect(int peerRank, String rankUrl) {
    wireup.preconnect(peerRank, Contact.parse(rankUrl));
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
            wireup.close();
            gates.close(why);
            resolver.close(why);
            matcher.end(why);
            finishClosing();
          }
        });
  }

  /**
   * Fails everything at once. Peers see their links close. In the loop.
   *
   * <p>The heap may be full. So peers and the subscribers of sends and receives are told first, by
   * a path that allocates nothing. The rest is tried again until there is room for it.
   */
  public void abort(Throwable cause) {
    assert loop.inLoop();
    Heap.freeReserve();
    Failure why = failureWithoutHeap;
    try {
      why = Failure.lost("the engine of node " + id + " failed: " + cause, cause);
    } catch (Throwable noHeap) {
      // The prepared failure will do.
    }
    gates.failWithoutHeap(why);
    matcher.failWithoutHeap(why);
    while (!closed.isDone()) {
      try {
        abortWithHeap(why);
      } catch (OutOfMemoryError stillFull) {
        var _ = Heap.pause(0);
      }
    }
  }

  private void startWatchdog() {
    watchdog.start();
    var _ = closed.thenRun(watchdog::stop);
  }

  private void abortWithHeap(Failure why) {
    try {
      wireup.close();
      gates.abort(why);
      resolver.close(why);
      matcher.end(why);
    } catch (RuntimeException | AssertionError | LinkageError inconsistent) {
      FAILED.logThrown(inconsistent, "node {} cannot end all its operations", id);
    }
    stop(why);
  }

  private void crash(Throwable cause) {
    try {
      abort(cause);
    } finally {
      FAILED.logThrown(cause, "node {} has failed", id);
      // For the tasks that remain, which tell connections and listeners.
      Heap.freeReserve();
    }
  }

  private void finishClosing() {
    long now = loop.timers().now();
    if (gates.isEmpty()) {
      driverCloseDeadline = Math.min(driverCloseDeadline, now + DRIVER_CLOSE_TIMEOUT);
      if (now >= driverCloseDeadline || drivers.stream().allMatch(Driver::settled)) {
        stop(gates.unreportedLoss());
        return;
      }
    }
    closeCheck.setIn(CLOSE_CHECK_INTERVAL);
  }

  private void stop(@Nullable Failure loss) {
    if (closed.isDone()) {
      return;
    }
    loop.stop();
    try {
      buffers.deregister();
      drivers.reversed().forEach(Driver::close);
      buffers.abandonUsers();
    } finally {
      closed.complete(loss);
    }
  }

  private Contact contact(Function<Driver, byte[]> address) {
    Map<String, byte[]> addresses = new LinkedHashMap<>();
    drivers.forEach(driver -> addresses.put(driver.name(), address.apply(driver)));
    return new Contact(id, token, addresses);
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
    public void offload(Runnable call, Runnable then) {
      platform.elsewhere().accept(call, () -> loop.submit(then));
    }

    @Override
    public void reportRefusal(String driver, String address, String reason) {
      events.publish(GateEvent.Kind.REFUSED, "", driver, address, reason);
    }

    @Override
    public boolean isEngineThread() {
      return loop.inLoop();
    }

    @Override
    public @Nullable LinkListener accept(Driver driver, Link link) {
      return wireup.accept(driver.name(), link);
    }
  }
}
