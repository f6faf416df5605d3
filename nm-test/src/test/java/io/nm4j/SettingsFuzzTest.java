package io.nm4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.core.setting.Setting;
import io.nm4j.core.setting.Settings;
import io.nm4j.fuzz.Input;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;

/** Any text as the value of each setting, and any name in the environment. No node is opened. */
public class SettingsFuzzTest {
  private static final List<String> WORDS =
      List.of(
          "0",
          "1",
          "64",
          "9223372036854775807",
          "99999999999999999999",
          ".",
          ".5",
          "_",
          " ",
          ",",
          "-",
          "k",
          "KiB",
          "GiB",
          "t",
          "ns",
          "µs",
          "ms",
          "s",
          "min",
          "h",
          "auto",
          "shm",
          "tcp",
          "true",
          "off",
          "\u00a0",
          "\u0130",
          "\u0663");

  @Property(seed = "1", tries = 1000)
  void anyValueIsReadOrRefusedByName(@ForAll @Size(max = 40) byte[] bytes) {
    fuzzerTestOneInput(bytes);
  }

  public static void fuzzerTestOneInput(byte[] bytes) {
    Input input = new Input(bytes);
    Setting<?> setting = input.oneOf(SettingCatalog.ALL);
    int place = input.below(4);
    String text = input.text(WORDS);
    if (place == 0) {
      assertThat(SettingCatalog.nearest(text)).isNotBlank();
      return;
    }
    Properties properties = new Properties();
    if (place == 1) {
      properties.setProperty("nm4j." + setting.name(), text);
    }
    Map<String, String> environment = place == 2 ? Map.of(setting.variable(), text) : Map.of();
    Settings settings;
    try {
      NodeConfig config =
          place == 3 ? NodeConfig.defaults().with(setting.name(), text) : NodeConfig.defaults();
      settings = SettingCatalog.resolve(config, properties, environment);
    } catch (IllegalArgumentException refusal) {
      assertThat(refusal).hasMessageContainingAll(setting.name(), setting.type());
      // Only a parser's own refusal explains itself; one from a library would be a missed case.
      assertThat(refusal.getCause()).isExactlyInstanceOf(IllegalArgumentException.class);
      return;
    }
    assertThat(settings.get(setting)).isNotNull();
  }
}
