package io.nm4j.bridge;

import io.nm4j.Connection;
import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.core.Engine;
import io.nm4j.core.Platform;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.setting.Units;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.FailureException;
import io.nm4j.core.spi.NodeEngine;
import io.nm4j.core.wire.Contact;
import io.nm4j.service.FixedAddress;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * What nm4j's other modules need of the API's package-private side. {@link NodeConfig} installs the
 * one implementation. Safe for any thread.
 */
@SuppressWarnings("exports") // Its callers read the engine's module themselves.
public abstract class NodeAccess {
  private static @Nullable NodeAccess instance;

  protected NodeAccess() {}

  public static NodeAccess get() {
    var _ = NodeConfig.defaults();
    return Objects.requireNonNull(instance);
  }

  public static void install(NodeAccess implementation) {
    instance = implementation;
  }

  public static NodeEngine engine(Node node) {
    return get().wholeEngine(node);
  }

  /** A time, as a setting would give it. */
  public static String format(Duration time) {
    return Units.formatDuration(time);
  }

  /** The value that a node opened with this configuration would have. */
  public abstract <T> T setting(NodeConfig config, String name, Class<T> type);

  /** Whether the user has given that value. */
  public final boolean isSet(NodeConfig config, String name) {
    return settings(config).given().containsKey(name);
  }

  public abstract Endpoint endpoint(Gate gate);

  /** Throws {@link IllegalArgumentException} if the engine could not read, or write, a segment. */
  public abstract void requireUsable(MemorySegment segment, boolean written);

  /** Throws {@link IllegalStateException} unless the node runs the TCP driver. */
  public abstract SocketWireup socketWireup(Node node);

  /** As {@link Endpoint#trySendBytes}, on a connection. */
  public abstract long trySendBytes(Connection connection, MemorySegment[] parts);

  /** The exception that tells a user of a failure. */
  public abstract Throwable exception(Failure failure);

  // The rest is for the tool, the benchmarks and tests.

  public abstract Engine wholeEngine(Node node);

  public abstract Settings settings(NodeConfig config);

  public abstract Node open(Settings settings);

  /** A node with no thread, whose caller adds the drivers and then steps the engine's loop. */
  public abstract Node openThreadless(Settings settings, Platform platform, Consumer<Engine> add);

  /** The node that is at an address now. Fails with a {@link FailureException}. */
  public abstract Mono<Contact> resolve(Node node, FixedAddress address);
}
