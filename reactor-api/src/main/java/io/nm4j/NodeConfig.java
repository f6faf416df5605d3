package io.nm4j;

import io.nm4j.bridge.NodeAccess;
import io.nm4j.core.setting.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Settings for {@link Node#open(NodeConfig)}. Immutable: each setter returns a copy.
 *
 * <p>A value given here comes before a system property such as {@code nm4j.peer.timeout}, which
 * comes before an environment variable such as {@code NM4J_PEER_TIMEOUT}.
 */
public final class NodeConfig {
  private static final NodeConfig DEFAULTS = new NodeConfig(Map.of(), null);

  static {
    NodeAccess.install(new NodeInternals());
  }

  private final Map<String, String> values;

  private final @Nullable Supplier<SSLContext> sslContext;

  private NodeConfig(Map<String, String> values, @Nullable Supplier<SSLContext> sslContext) {
    this.values = Map.copyOf(values);
    this.sslContext = sslContext;
  }

  /** A configuration that sets nothing. */
  public static NodeConfig defaults() {
    return DEFAULTS;
  }

  /**
   * Sets a value as you would type it, such as {@code with("tag.window", "64 KiB")}. An unknown
   * name is ignored, with a warning that gives the nearest known one.
   *
   * @throws IllegalArgumentException if the setting does not take that value
   */
  public NodeConfig with(String name, String value) {
    Map<String, String> copy = new HashMap<>(values);
    SettingCatalog.put(copy, name, Objects.requireNonNull(value, "value"));
    return new NodeConfig(copy, sslContext);
  }

  /**
   * Turns TLS on with this context, in place of {@code tls.keystore} and {@code tls.truststore}.
   */
  public NodeConfig withSslContext(SSLContext context) {
    Objects.requireNonNull(context, "context");
    return withSslContextSupplier(() -> context);
  }

  /**
   * As {@link #withSslContext}, for certificates that are renewed. The supplier is asked for each
   * new link, on any thread but the progress thread, and may block.
   */
  public NodeConfig withSslContextSupplier(Supplier<SSLContext> contexts) {
    return new NodeConfig(values, Objects.requireNonNull(contexts, "contexts"));
  }

  @Nullable Supplier<SSLContext> sslContext() {
    return sslContext;
  }

  /** These values, with those of the system properties and the environment. */
  Settings resolve() {
    return SettingCatalog.resolve(this, System.getProperties(), System.getenv());
  }

  Map<String, String> values() {
    return values;
  }

  /** Names the settings that are given. Their values may be secret. */
  @Override
  public String toString() {
    return "NodeConfig" + new TreeSet<>(values.keySet());
  }
}
