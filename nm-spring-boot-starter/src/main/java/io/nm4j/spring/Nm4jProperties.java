package io.nm4j.spring;

import io.nm4j.NodeConfig;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** What the properties under {@code nm4j} say. Immutable. */
record Nm4jProperties(Binder binder) {
  /** One entry of {@code nm4j.rsocket.clients}. */
  record Client(@Nullable String address, @Nullable String secret) {}

  Nm4jProperties(Environment environment) {
    this(Binder.get(environment));
  }

  /** Every property is a setting of the node, which passes over the starter's own. */
  NodeConfig nodeConfig() {
    Map<String, String> settings = new LinkedHashMap<>();
    // A YAML list comes as one property for each item.
    binder
        .bind("nm4j", Bindable.mapOf(String.class, String.class))
        .orElseGet(Map::of)
        .forEach(
            (name, value) ->
                settings.merge(name.replaceFirst("\\.\\d+$", ""), value, (a, b) -> a + "," + b));
    NodeConfig config = NodeConfig.defaults();
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      config =
          setting.getValue().isBlank() ? config : config.with(setting.getKey(), setting.getValue());
    }
    return config;
  }

  String sslBundle() {
    return text("nm4j.tls.bundle");
  }

  boolean setsClientAuth() {
    return Stream.of("nm4j.tls.client.auth", "nm4j.tls.client-auth")
        .map(this::text)
        .anyMatch(mode -> !mode.isEmpty() && !mode.equalsIgnoreCase("auto"));
  }

  /** Throws {@link IllegalArgumentException} for a word that is not known. */
  Set<NettyUse> nettyUses() {
    return NettyUse.parse(
        binder.bind("nm4j.netty", Bindable.listOf(String.class)).orElseGet(List::of));
  }

  String service() {
    return text("nm4j.rsocket.server.service");
  }

  Duration drainTimeout() {
    return binder
        .bind("nm4j.rsocket.server.drain-timeout", Duration.class)
        .orElseGet(() -> Duration.ofSeconds(20));
  }

  boolean handlersMayBlock() {
    return binder.bind("nm4j.rsocket.server.blocking", Boolean.class).orElseGet(() -> false);
  }

  Map<String, Client> clients() {
    return binder
        .bind("nm4j.rsocket.clients", Bindable.mapOf(String.class, Client.class))
        .orElseGet(Map::of);
  }

  private String text(String name) {
    return binder.bind(name, String.class).orElseGet(() -> "").strip();
  }
}
