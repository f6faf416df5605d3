package io.nm4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.nm4j.core.setting.EngineSettings;
import io.nm4j.core.setting.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

class SettingsTest {
  @Test
  void theConfigComesBeforePropertiesWhichComeBeforeTheEnvironment() {
    Properties properties = new Properties();
    properties.putAll(Map.of("nm4j.peer.timeout", "2s", "nm4j.tag.window", "64k"));
    Map<String, String> environment =
        Map.of(
            "NM4J_PEER_TIMEOUT",
            "nonsense",
            "NM4J_TAG_WINDOW",
            "1m",
            "NM4J_DRIVERS",
            " TCP , Shm",
            "NM4J_SPIN",
            "");

    Settings settings =
        SettingCatalog.resolve(
            NodeConfig.defaults().with("Peer.Timeout", " 500 MS "), properties, environment);

    assertThat(settings.get(EngineSettings.PEER_TIMEOUT)).isEqualTo(Duration.ofMillis(500));
    assertThat(settings.get(EngineSettings.TAG_WINDOW)).isEqualTo(65_536);
    assertThat(settings.get(DriverCatalog.DRIVERS)).containsExactly("tcp", "shm");
    assertThat(settings.has(EngineSettings.SPIN)).isFalse();
  }

  @Test
  void aBadValueIsRefusedUnderTheNameThatTheUserGave() {
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                SettingCatalog.resolve(
                    NodeConfig.defaults(), new Properties(), Map.of("NM4J_DRIVERS", "smh")))
        .withMessageContainingAll("NM4J_DRIVERS", "smh", "shm, ibverbs, tcp");
  }

  @Test
  void anUnknownSettingIsIgnoredAndHasANearestKnownOne() {
    assertThat(NodeConfig.defaults().with("peer.timout", "1s").values()).isEmpty();
    assertThat(SettingCatalog.nearest("peer.timout")).isEqualTo("peer.timeout");
    assertThat(SettingCatalog.nearest("driver")).isEqualTo("drivers");
  }

  @Test
  void aNodeSaysWhyADriverIsUnusedAndItsUrlHidesTheToken() {
    try (Pair pair = new Pair("drivers", "tcp")) {
      pair.toB.send(1, new byte[0]).block(Pair.PATIENCE);

      assertThat(pair.toB.unusedDrivers())
          .containsEntry("shm", "the drivers setting leaves it out");
      assertThat(pair.a.url().toString()).matches("node [0-9a-f]{8} \\[tcp]");
      assertThat(NodeUrl.parse(pair.a.url().encode()))
          .isEqualTo(pair.a.url())
          .isNotEqualTo(pair.b.url());
    }
  }

  @Test
  void theManualListsEverySettingWithItsDefault() throws IOException {
    List<String> page = Files.readAllLines(Path.of("../docs/running/settings.md"));

    assertThat(SettingCatalog.ALL)
        .allSatisfy(
            setting -> {
              String fallback = setting.fallback().isEmpty() ? "" : "`" + setting.fallback() + "`";
              assertThat(page)
                  .as(setting.name())
                  .anyMatch(row -> row.startsWith("| `" + setting.name() + "` | " + fallback));
            });
  }
}
