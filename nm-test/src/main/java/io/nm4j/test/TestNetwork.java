package io.nm4j.test;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.bridge.NodeAccess;
import io.nm4j.softhca.Profile;
import io.nm4j.test.simulation.Cluster;
import io.nm4j.test.simulation.SimulatedNode;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * Real nodes on a simulated network, in virtual time. They have no sockets and no threads: they run
 * only inside {@link #advance} and the {@code await} methods, on the caller's thread. The same seed
 * and the same calls give the same run. For one thread; whoever makes it must close it.
 *
 * <p>Never block on a node. Its {@code block()} throws, and its {@code close()} only starts the
 * closing. Nodes reach each other by URL, since there are no fixed addresses.
 *
 * {@snippet :
 * try (TestNetwork network = TestNetwork.withSeed(1)) {
 *   Node server = network.node();
 *   Node client = network.node();
 *   server.listen("echo").subscribe();
 *   Connection connection = network.await(client.connect(server.url(), "echo"));
 *   network.cut(client, server);
 *   network.await(connection.onClose().onErrorComplete(PeerLostException.class));
 * }
 * }
 */
public final class TestNetwork implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private final Cluster cluster;
  private final Map<Node, SimulatedNode> nodes = new HashMap<>();
  private final Scheduler scheduler;

  private TestNetwork(long seed) {
    cluster = new Cluster(seed);
    cluster.allowEvents(Long.MAX_VALUE);
    scheduler = new FabricScheduler(cluster.fabric);
  }

  /** An empty network. The seed decides every node's id, and every delay. */
  public static TestNetwork withSeed(long seed) {
    return new TestNetwork(seed);
  }

  /** Opens a node on a host of its own. */
  public Node node() {
    return node(NodeConfig.defaults());
  }

  /** The same, with settings. Those of drivers, addresses and TLS have no effect. */
  public Node node(NodeConfig config) {
    String[] settings =
        NodeAccess.get().settings(config).given().entrySet().stream()
            .filter(setting -> !setting.getKey().startsWith("ib."))
            .map(Object::toString)
            .toArray(String[]::new);
    SimulatedNode simulated = cluster.node(Profile.INFINIBAND, settings);
    simulated.engine.markStepped();
    nodes.put(simulated.node, simulated);
    return simulated.node;
  }

  /**
   * Drops all traffic between two nodes. Their gate fails if that outlasts {@code peer.timeout}.
   */
  public void cut(Node one, Node other) {
    cluster.fabric.partition(find(one).adapter, find(other).adapter);
  }

  /** Ends a {@link #cut}. */
  public void heal(Node one, Node other) {
    cluster.fabric.heal(find(one).adapter, find(other).adapter);
  }

  /** Stops a node's process, as a long garbage collection does. Its peers wait for it. */
  public void pause(Node node) {
    find(node).pause();
  }

  /** Ends a {@link #pause}. */
  public void resume(Node node) {
    find(node).resume();
  }

  /** Ends a node's host with no word to its peers. Its own subscribers get an error. */
  public void kill(Node node) {
    find(node).crash();
  }

  /** Runs the nodes for this much virtual time. */
  public void advance(Duration time) {
    cluster.run(time);
  }

  /**
   * Subscribes, and runs the nodes until the result has come.
   *
   * @return the value, or null if there is none; an error is thrown as by {@code block()}
   * @throws AssertionError after ten minutes of virtual time
   */
  public <T> @Nullable T await(Mono<T> call) {
    var result = call.toFuture();
    try {
      awaitUntil(result::isDone);
      return result.join();
    } catch (CompletionException e) {
      throw Exceptions.propagate(Objects.requireNonNull(e.getCause()));
    } finally {
      result.cancel(false);
    }
  }

  /**
   * Runs the nodes until a condition holds.
   *
   * @throws AssertionError after ten minutes of virtual time
   */
  public void awaitUntil(BooleanSupplier condition) {
    cluster.await(PATIENCE, condition);
  }

  /** The virtual time since the network was made. */
  public Duration elapsed() {
    return Duration.ofNanos(cluster.fabric.now());
  }

  /** Runs tasks in virtual time. Give it to {@code timeout}, {@code delay} and {@code Retry}. */
  public Scheduler scheduler() {
    return scheduler;
  }

  /** Kills the nodes that are left, and frees their memory. */
  @Override
  public void close() {
    cluster.close();
  }

  private SimulatedNode find(Node node) {
    SimulatedNode found = nodes.get(node);
    if (found == null) {
      throw new IllegalArgumentException(node + " is not a node of this network");
    }
    return found;
  }
}
