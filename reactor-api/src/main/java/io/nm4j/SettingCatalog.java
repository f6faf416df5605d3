package io.nm4j;

import io.nm4j.core.log.Log;
import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.service.ServiceRegistry;
import io.nm4j.tcp.TlsSettings;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Every setting there is, and the three places where a user can give one. */
final class SettingCatalog {
  private static final Log UNKNOWN_SETTING = Log.warning();

  /** nm-ranks reads these by name. Every node accepts them, as ranks share an environment. */
  private static final List<Setting<?>> JOB =
      List.of(
          Setting.duration(
              "join.timeout",
              "120 s",
              Duration.ofMillis(10),
              Duration.ofHours(24),
              "How long World.join waits for the launcher and for the other ranks."),
          Setting.count(
              "join.preconnect",
              "64",
              0,
              4096,
              "The largest job that prepares all its connections while joining. Larger jobs connect"
                  + " on first use. It must be the same on every rank."),
          Setting.duration(
              "world.warn.after",
              "10 s",
              Duration.ofMillis(100),
              Duration.ofHours(24),
              "How long a collective waits before it logs which ranks it waits for."),
          Setting.flag(
              "world.counters",
              "false",
              "Whether a rank prints its node's counters on standard error when its World closes."));

  static final List<Setting<?>> ALL =
      Stream.of(
              List.<Setting<?>>of(DriverCatalog.DRIVERS),
              EngineSettings.ALL,
              JOB,
              List.<Setting<?>>of(
                  ServiceRegistry.BACKLOG, Secrets.SECRET, Secrets.FILE, FixedAddresses.INSECURE),
              TlsSettings.ALL,
              DriverCatalog.settings())
          .flatMap(List::stream)
          .toList();

  private static final String PREFIX = "nm4j.";

  /** The names that the nm4j script and the Spring Boot starter read. */
  private static final Pattern OTHER_TOOLS =
      Pattern.compile("aot\\.cache|netty|tls\\.bundle|rsocket\\..*");

  private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

  private SettingCatalog() {}

  /** Merges the three sources. A blank variable or property counts as not set. */
  static Settings resolve(
      NodeConfig config, Properties properties, Map<String, String> environment) {
    Map<String, String> values = new HashMap<>();
    Map<String, String> given = config.values();
    for (String name : properties.stringPropertyNames()) {
      putIfOurs(values, given, name, properties.getProperty(name, ""));
    }
    values.putAll(given);
    Map<String, String> stronger = Map.copyOf(values);
    environment.forEach((name, value) -> putIfOurs(values, stronger, name, value));
    return new Settings(values, config.sslContext());
  }

  /**
   * Checks a value and stores it under the setting's proper name, however the user spelled that.
   */
  static void put(Map<String, String> values, String spelling, String value) {
    String name = properName(spelling);
    for (Setting<?> setting : ALL) {
      if (setting.name().equals(name)) {
        var _ = setting.parse(spelling, value);
        values.put(name, value);
        return;
      }
    }
    if (!OTHER_TOOLS.matcher(name).matches() && WARNED.add(spelling)) {
      UNKNOWN_SETTING.log(
          "ignoring the unknown setting {}; the nearest known one is {}", spelling, nearest(name));
    }
  }

  static Setting<?> named(String name) {
    return ALL.stream().filter(setting -> setting.name().equals(name)).findAny().orElseThrow();
  }

  static String nearest(String name) {
    return ALL.stream()
        .map(Setting::name)
        .min(Comparator.comparingInt(known -> distance(name, known)))
        .orElseThrow();
  }

  private static void putIfOurs(
      Map<String, String> values, Map<String, String> stronger, String spelling, String value) {
    if (dotted(spelling).startsWith(PREFIX)
        && !value.isBlank()
        && !stronger.containsKey(properName(spelling))) {
      put(values, spelling, value);
    }
  }

  private static String properName(String spelling) {
    String name = dotted(spelling);
    return name.startsWith(PREFIX) ? name.substring(PREFIX.length()) : name;
  }

  private static String dotted(String spelling) {
    return spelling.strip().toLowerCase(Locale.ROOT).replace('_', '.').replace('-', '.');
  }

  /** The fewest single-character edits that turn one into the other. */
  private static int distance(String from, String to) {
    int[] row = new int[to.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replace = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
