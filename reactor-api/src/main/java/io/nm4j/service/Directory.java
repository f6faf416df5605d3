package io.nm4j.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nm4j.core.Engine;
import io.nm4j.core.progress.Loop;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A node's services by name. Safe for any thread. */
public final class Directory {
  public static final Setting<Integer> BACKLOG =
      Setting.count(
          "service.backlog",
          "1024",
          0,
          1 << 20,
          "Connections that may wait for a service's demand before more are refused.");

  final Loop loop;
  final int backlog;
  final Duration peerTimeout;
  private final Engine engine;
  private final Map<String, Listener> listeners = new ConcurrentHashMap<>();

  public Directory(Engine engine, Settings settings) {
    this.engine = engine;
    loop = engine.loop();
    backlog = settings.get(BACKLOG);
    peerTimeout = settings.get(EngineSettings.PEER_TIMEOUT);
    var _ = engine.closed().thenRun(() -> listeners.values().forEach(each -> each.stop(null)));
  }

  /**
   * Returns a name that a service may have.
   *
   * @throws IllegalArgumentException for any other
   */
  public static String checkName(String service) {
    int size = service.getBytes(UTF_8).length;
    if (size == 0 || size > Notice.MAX_NAME_BYTES || !UTF_8.newEncoder().canEncode(service)) {
      throw new IllegalArgumentException(
          "a service name is 1 to %d bytes of valid UTF-8, and this one has %d"
              .formatted(Notice.MAX_NAME_BYTES, size));
    }
    return service;
  }

  boolean add(Listener listener) {
    return listeners.putIfAbsent(listener.name, listener) == null;
  }

  void remove(Listener listener) {
    listeners.remove(listener.name, listener);
  }

  @Nullable Listener find(String service) {
    return listeners.get(service);
  }

  boolean isClosed() {
    return engine.closed().isDone();
  }
}
