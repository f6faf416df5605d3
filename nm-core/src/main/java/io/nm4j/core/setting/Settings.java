package io.nm4j.core.setting;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The values that a node runs with, by setting name. Immutable. */
public final class Settings {
  private final Map<String, String> values;

  private final @Nullable Supplier<SSLContext> sslContext;

  public Settings(Map<String, String> values) {
    this(values, null);
  }

  public Settings(Map<String, String> values, @Nullable Supplier<SSLContext> sslContext) {
    this.values = Map.copyOf(values);
    this.sslContext = sslContext;
  }

  /** What the user gave in place of key stores. It may block. */
  public @Nullable Supplier<SSLContext> sslContext() {
    return sslContext;
  }

  /** Parses the value, or the default. Read a setting once and keep the result. */
  public <T> T get(Setting<T> setting) {
    return setting.parse(setting.name(), values.getOrDefault(setting.name(), setting.fallback()));
  }

  /** A copy with one more value. */
  public Settings with(Setting<?> setting, String value) {
    Map<String, String> more = new HashMap<>(values);
    more.put(setting.name(), value);
    return new Settings(more, sslContext);
  }

  /** The values that the user gave, as typed. They may be secret. */
  public Map<String, String> given() {
    return values;
  }

  /** Whether the user gave a value. */
  public boolean has(Setting<?> setting) {
    return values.containsKey(setting.name());
  }
}
