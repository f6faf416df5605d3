package io.nm4j.integration.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.PeerLostException;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.setting.EngineSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import org.awaitility.Awaitility;
import reactor.core.publisher.Mono;

/** The nodes and child JVMs of one test, which end with it. Used by the test's thread. */
public final class Cluster implements AutoCloseable {
  /** The bound on every wait: only a hang reaches it. */
  public static final Duration PATIENCE = Duration.ofSeconds(90);

  /** A plain build moves at most a tenth of each volume, and -Pfull moves all that a driver can. */
  private static final int LEAST_SLOWDOWN = Boolean.getBoolean("full.size") ? 1 : 10;

  private final IntFunction<Map<String, String>> settings;
  private final int slowdown;
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private int opened;

  /** Two connected nodes, with the gate that each has to the other. */
  public record Pair(Node a, Node b, Gate toB, Gate toA) {}

  /**
   * Makes an empty cluster.
   *
   * @param settings of the nodes, by the order in which they are opened
   * @param slowdown what {@link #scaled} divides by
   */
  public Cluster(IntFunction<Map<String, String>> settings, int slowdown) {
    this.settings = settings;
    this.slowdown = Math.max(slowdown, LEAST_SLOWDOWN);
  }

  /** Opens a node in this JVM, with further settings such as {@code spin=0}. */
  public Node node(String... overrides) {
    return closeAtEnd(Node.open(config(overrides)));
  }

  /** Opens a node that announces no wire feature, as one of the first release does. */
  public Node firstReleaseNode() {
    NodeAccess access = NodeAccess.get();
    return closeAtEnd(access.open(access.settings(config()).with(EngineSettings.FEATURES, "0")));
  }

  /** Opens two nodes that have not yet talked to each other. */
  public Pair unconnectedPair(String... overrides) {
    Node a = node(overrides);
    Node b = node(overrides);
    return new Pair(a, b, a.gate(b.url()), b.gate(a.url()));
  }

  /** Opens two nodes, and connects them. */
  public Pair pair(String... overrides) {
    Pair pair = unconnectedPair(overrides);
    long tag = Long.MIN_VALUE;
    await(pair.toB.send(tag, new byte[0]));
    assertThat(await(pair.toA.receiveOne(tag)).bytes()).isEmpty();
    return pair;
  }

  /** Opens a node in a child JVM. */
  public PeerJvm peer(String... overrides) {
    return peer(List.of(), List.of(), overrides);
  }

  /**
   * Opens a node in a child JVM.
   *
   * @param prefix a command that runs {@code java} in its own place, such as {@code ip netns exec}
   */
  public PeerJvm peer(List<String> prefix, List<String> jvmOptions, String... overrides) {
    PeerJvm peer = new PeerJvm(prefix, jvmOptions, next(overrides));
    closers.push(peer::close);
    return peer;
  }

  /** A volume of work, cut down for a slow driver or a plain build. */
  public int scaled(int volume) {
    return Math.max(1, volume / slowdown);
  }

  /** A timeout that must not expire by chance, lengthened for a slow driver. */
  public Duration stretched(Duration timeout) {
    return timeout.multipliedBy(Math.clamp(slowdown / 10, 1, 8));
  }

  public static <T> T await(Mono<T> result) {
    return result.block(PATIENCE);
  }

  public static void awaitThat(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(2))
        .atMost(PATIENCE)
        .until(condition);
  }

  /** Lets time pass, for the tests in which a pause is the very thing that is tried. */
  public static void pause(Duration time) {
    try {
      Thread.sleep(time);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  @Override
  public void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }

  private Node closeAtEnd(Node node) {
    closers.push(() -> closeQuietly(node));
    return node;
  }

  private NodeConfig config(String... overrides) {
    NodeConfig config = NodeConfig.defaults();
    for (Map.Entry<String, String> setting : next(overrides).entrySet()) {
      config = config.with(setting.getKey(), setting.getValue());
    }
    return config;
  }

  private Map<String, String> next(String... overrides) {
    Map<String, String> all = new HashMap<>(settings.apply(opened++));
    for (String override : overrides) {
      String[] nameAndValue = override.split("=", 2);
      all.put(nameAndValue[0], nameAndValue[1]);
    }
    return all;
  }

  private static void closeQuietly(Node node) {
    try {
      node.close();
    } catch (PeerLostException expected) {
      // A test that ends a peer may leave completed sends with nowhere to go.
    }
  }
}
