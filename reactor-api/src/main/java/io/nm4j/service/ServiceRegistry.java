package io.nm4j.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.Engine;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.core.spi.Endpoint;
import io.nm4j.core.spi.EngineExecutor;
import io.nm4j.core.spi.Failure;
import io.nm4j.core.spi.TagSpacePolicy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A node's services by name. Safe for any thread. */
public final class ServiceRegistry {
  public static final Setting<Integer> BACKLOG =
      Setting.count(
          "service.backlog",
          "1024",
          0,
          1 << 20,
          "Connections that may wait for a service's demand before more are refused.");

  final EngineExecutor loop;
  final int backlog;
  final Duration peerTimeout;
  private final Engine engine;
  private final Function<Endpoint, ConnectionMultiplexer> multiplexers;
  private final Map<String, ServiceListener> listeners = new ConcurrentHashMap<>();

  public ServiceRegistry(
      Engine engine, Settings settings, Function<Endpoint, ConnectionMultiplexer> multiplexers) {
    this.engine = engine;
    this.multiplexers = multiplexers;
    loop = engine.executor();
    backlog = settings.get(BACKLOG);
    peerTimeout = engine.peerTimeout();
    engine.setPolicy(
        ConnectionMultiplexer.DATA_SPACE,
        ConnectionMultiplexer.DATA_SPACE,
        new TagSpacePolicy() {
          @Override
          public @Nullable Failure refuseSend(Endpoint to, long tag) {
            return multiplexers.apply(to).refuseSend(tag);
          }
        });
    engine.setPolicy(
        ConnectionMultiplexer.CONTROL_SPACE,
        ConnectionMultiplexer.CONTROL_SPACE,
        new TagSpacePolicy() {
          // A CLOSE that overtook a TAKEN would fail a send whose message was received.
          @Override
          public boolean followsControlFrames(int space, long tag) {
            return true;
          }
        });
    var _ = engine.closed().thenRun(() -> listeners.values().forEach(each -> each.stop(null)));
  }

  /**
   * Returns a name that a service may have.
   *
   * @throws IllegalArgumentException for any other
   */
  public static String checkName(String service) {
    int size = service.getBytes(UTF_8).length;
    if (size == 0
        || size > ControlMessage.MAX_TEXT_BYTES
        || !UTF_8.newEncoder().canEncode(service)) {
      throw new IllegalArgumentException(
          "a service name is 1 to %d bytes of valid UTF-8, and this one has %d"
              .formatted(ControlMessage.MAX_TEXT_BYTES, size));
    }
    return service;
  }

  /** Frees a name, and asks its callers to move. Completes when they have all gone. */
  public CompletableFuture<@Nullable Void> drain(String service) {
    ServiceListener listener = find(service);
    if (listener != null) {
      remove(listener);
      listener.stop(null);
    }
    CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();
    loop.submit(
        () -> {
          List<ConnectionState> callers =
              engine.gates().stream()
                  .flatMap(gate -> multiplexers.apply(gate).callersOf(service).stream())
                  .toList();
          callers.forEach(ConnectionState::drain);
          var _ =
              CompletableFuture.allOf(
                      callers.stream()
                          .map(ConnectionState::ended)
                          .toArray(CompletableFuture<?>[]::new))
                  .thenRun(() -> drained.complete(null));
        });
    return drained;
  }

  boolean add(ServiceListener listener) {
    return listeners.putIfAbsent(listener.name, listener) == null;
  }

  void remove(ServiceListener listener) {
    listeners.remove(listener.name, listener);
  }

  @Nullable ServiceListener find(String service) {
    return listeners.get(service);
  }

  boolean isClosed() {
    return engine.closed().isDone();
  }
}
