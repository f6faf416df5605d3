package io.nm4j;

import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.ApplicationProgress;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.Selector;
import io.nm4j.core.spi.TagSpaces;
import io.nm4j.flow.ProgressThread;
import io.nm4j.flow.Signals;
import io.nm4j.service.FixedAddress;
import io.nm4j.service.ServiceRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One party to the exchange of messages, with its drivers and one progress thread. Safe for any
 * thread. Whoever opens it must close it.
 *
 * {@snippet :
 * try (Node node = Node.open()) {
 *   System.out.println(node.url().encode());
 *   Message request = node.receiveOne(1).block();
 *   request.source().send(2, request.bytes()).block();
 * }
 * }
 */
public final class Node extends MessageSource implements AutoCloseable {
  private static final Duration THREAD_EXIT = Duration.ofSeconds(1);

  private final Settings settings;
  private final Secrets secrets;
  private final Engine engine;
  private final MessageView view;
  private final ServiceRegistry services;
  private final NodeUrl url;
  private final NodeMonitor monitor;
  private final CloseSignal closeSignal = new CloseSignal();
  private volatile @Nullable Thread progressThread;

  /** Gives that thread, or the one that polls a {@link NodeLoop}. */
  private volatile Supplier<@Nullable Thread> driver = () -> null;

  /** Makes a node whose thread has not started, so that a simulation can step it instead. */
  Node(Settings settings, Platform platform, Consumer<Engine> addDrivers) {
    this.settings = settings;
    engine = new Engine(settings, platform, endpoint -> new Gate(this, endpoint));
    monitor = new NodeMonitor(engine);
    view = new MessageView(engine.incoming(), engine.executor());
    services =
        new ServiceRegistry(engine, settings, gate -> ((Gate) gate.attachment()).multiplexer());
    try {
      addDrivers.accept(engine);
      secrets = new Secrets(settings);
      FixedAddresses.serve(engine, settings, secrets);
      url = new NodeUrl(engine.contact());
    } catch (RuntimeException | Error e) {
      engine.discard(e);
      throw e;
    }
    var _ = engine.closed().thenAccept(closeSignal::signal);
  }

  /** Opens a node with the settings of the system properties and the environment. */
  public static Node open() {
    return open(NodeConfig.defaults());
  }

  /**
   * Opens a node.
   *
   * @throws IllegalArgumentException if a setting has a bad value, or a fixed port off loopback has
   *     no {@code secret}
   * @throws IllegalStateException if a driver that the {@code drivers} setting lists cannot start,
   *     or the system has no thread for the node
   */
  public static Node open(NodeConfig config) {
    return open(config.resolve());
  }

  static Node unstarted(Settings settings) {
    Failures.prepare();
    return new Node(settings, Platform.system(), engine -> DriverCatalog.start(engine, settings));
  }

  ApplicationProgress leaveToApplication() {
    ApplicationProgress progress = engine.leaveToApplication();
    driver = progress::thread;
    return progress;
  }

  void beginClose() {
    monitor.closing();
    engine.close();
  }

  static Node open(Settings settings) {
    Node node = unstarted(settings);
    try {
      Thread thread =
          node.engine.start(cycle -> new ProgressThread(cycle, "nm4j-" + node.engine.id()));
      node.progressThread = thread;
      node.driver = () -> thread;
    } catch (OutOfMemoryError noThread) {
      node.engine.discard(noThread);
      throw new IllegalStateException(
          "cannot start the node's progress thread: " + noThread.getMessage(), noThread);
    }
    return node;
  }

  /** What a peer needs to reach this node. */
  public NodeUrl url() {
    return url;
  }

  /**
   * The gate to a peer, or to this node itself. It is the same object each time, and the same as
   * the {@link Message#source} of that peer's messages, until it has been closed, or has ended and
   * been read to its end. Nothing is sent until it is used.
   *
   * @throws GateClosedException if this node is closed
   * @throws LimitExceededException if a new gate would exceed {@code gate.limit}
   */
  public Gate gate(NodeUrl peer) {
    try {
      return (Gate) engine.gate(peer.contact()).attachment();
    } catch (FailureException e) {
      throw Failures.unchecked(e.failure());
    }
  }

  /**
   * Allocates a buffer of zeros that devices and local peers can reach. The caller must close it.
   *
   * @throws IllegalArgumentException if the size is not positive
   * @throws LimitExceededException if the system refuses the memory, or a descriptor for it
   * @throws GateClosedException if this node is closed
   */
  public RegisteredBuffer allocate(long size) {
    if (size <= 0) {
      throw new IllegalArgumentException("a buffer needs a positive size, not " + size);
    }
    if (engine.closed().isDone()) {
      throw new GateClosedException(this + " is closed");
    }
    try {
      return new RegisteredBuffer(this, engine.allocate(size));
    } catch (RuntimeException | OutOfMemoryError e) {
      throw new LimitExceededException("cannot allocate " + size + " bytes: " + e.getMessage());
    }
  }

  /**
   * Offers a service for as long as the result is subscribed, and emits a connection for each
   * caller. Those without demand wait, up to {@code service.backlog}. A cancel frees the name and
   * closes the ones that wait; the others stay open. It completes when this node closes, and fails
   * with {@link IllegalStateException} if the name is taken, or if the node could not open its
   * {@code tcp.port}.
   *
   * @throws IllegalArgumentException unless the name has 1 to 255 bytes in UTF-8
   */
  public Flux<Connection> listen(String service) {
    return listen(service, _ -> true);
  }

  /**
   * As {@link #listen(String)}, for the callers whose gate passes a test of its {@link
   * Gate#principal} or {@link Gate#remoteAddress}. The others get {@link
   * ConnectionRefusedException}. The test runs on the progress thread, so it must not block. If it
   * throws, that caller is refused.
   */
  public Flux<Connection> listen(String service, Predicate<? super Gate> admits) {
    Flux<Connection> callers =
        new ListenFlux(services, service, Objects.requireNonNull(admits), monitor);
    String failure = FixedAddresses.failure(engine, settings);
    return failure == null ? callers : Flux.error(() -> new IllegalStateException(failure));
  }

  /**
   * Opens a connection to a peer's service, for each subscription. Fails with {@link
   * ConnectionRefusedException} if there is no such service or its backlog is full, and with {@link
   * PeerLostException} if the peer cannot be reached.
   *
   * @throws IllegalArgumentException unless the name has 1 to 255 bytes in UTF-8
   */
  public Mono<Connection> connect(NodeUrl peer, String service) {
    Objects.requireNonNull(peer);
    ServiceRegistry.checkName(service);
    return Mono.defer(() -> new ConnectMono(gate(peer), service));
  }

  /**
   * Opens a connection to {@code nm4j://host:port/service}. Each subscription resolves the host and
   * asks over TCP which node is there now, so a retry finds a restarted server. Of several IP
   * addresses it takes one at random, and passes over those that are dead or refuse. The connection
   * then uses the best driver that both have. Fails as {@link #connect(NodeUrl, String)} does, and
   * with {@link PeerLostException} unless both nodes have the same {@code secret}.
   *
   * @throws IllegalArgumentException if the address has another form
   */
  public Mono<Connection> connect(String address) {
    return FixedAddresses.connect(this, FixedAddress.parse(address), secrets::current);
  }

  /** As {@link #connect(String)}, with this secret in place of the node's own. */
  public Mono<Connection> connectWithSecret(String address, String secret) {
    List<String> only = List.of(secret.strip());
    return FixedAddresses.connect(this, FixedAddress.parse(address), () -> only);
  }

  /**
   * Resolves the host of a fixed address for each subscription, and emits an address for each of
   * its IP addresses, such as {@code nm4j://orders:7000/orders?via=192.0.2.7}. It signals on a
   * thread of its own.
   *
   * @throws IllegalArgumentException if the address has another form
   */
  public Mono<List<String>> replicas(String address) {
    return FixedAddresses.replicas(FixedAddress.parse(address));
  }

  /**
   * Winds a service down, when subscribed. Its listener completes, which frees the name, and each
   * caller's {@link Connection#onDrain} completes. The connections go on working.
   *
   * @return completes, on the progress thread, when they have all closed; give it a timeout
   */
  public Mono<Void> drain(String service) {
    ServiceRegistry.checkName(service);
    return Signals.isolate(Mono.fromFuture(() -> services.drain(service), true));
  }

  /** A snapshot of the gates that are in use or hold unread messages, oldest first. */
  public List<Gate> gates() {
    return engine.gates().stream().map(gate -> (Gate) gate.attachment()).toList();
  }

  /** Why each driver that is not running is not. */
  public Map<String, String> unusedDrivers() {
    return engine.idleDrivers();
  }

  /** A snapshot of the counters of this node, its drivers and all its gates, by name. */
  public SortedMap<String, Long> counters() {
    return engine.counters();
  }

  /**
   * What happens between this node and its peers from the subscription on, signalled on the
   * progress thread. A subscriber without demand holds nothing up: its latest 1,024 events are
   * kept, and {@link NodeEvent#missed} counts the ones dropped. It completes when this node closes,
   * and fails if its engine does.
   */
  public Flux<NodeEvent> events() {
    return monitor.events();
  }

  /** Whether this node's engine is running. It answers at once, even if the engine cannot. */
  public NodeHealth health() {
    return monitor.health(driver.get());
  }

  /**
   * What {@code nm4j stat} prints, for each subscription. It samples the node for about 200 ms, on
   * a thread of Reactor's {@code boundedElastic} scheduler, and signals there. It waits for as long
   * as the engine is blocked, and fails with {@link GateClosedException} if this node is closed.
   */
  public Mono<NodeStatus> status() {
    return monitor.status();
  }

  /** Completes when this node has closed, or fails with what {@link #close} throws. */
  public Mono<Void> onClose() {
    return closeSignal.asMono();
  }

  /**
   * Closes every gate as {@link Gate#close} does, ends every receive, and frees the node's thread,
   * memory and descriptors. From a callback it only starts the closing. It may be called again.
   *
   * @throws PeerLostException if completed sends may not have reached a peer, and no subscriber has
   *     been told; the node is closed all the same
   */
  @Override
  public void close() {
    beginClose();
    try {
      CloseSignal.await(engine.closed(), engine);
    } finally {
      awaitThread();
    }
  }

  @Override
  public String toString() {
    return url.toString();
  }

  @Override
  Node node() {
    return this;
  }

  @Override
  Selector select(long value, long mask) {
    return engine.select(TagSpaces.USER, value, mask);
  }

  Engine engine() {
    return engine;
  }

  ServiceRegistry services() {
    return services;
  }

  Secrets secrets() {
    return secrets;
  }

  Settings settings() {
    return settings;
  }

  MessageView view() {
    return view;
  }

  private void awaitThread() {
    Thread thread = progressThread;
    if (thread != null && engine.closed().isDone() && CloseSignal.mayBlock(engine)) {
      try {
        thread.join(THREAD_EXIT);
        Engine.awaitSharedThread();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
