package io.nm4j.core.setting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
  @ParameterizedTest
  @CsvSource({
    "64k, 65536",
    "64 KiB, 65536",
    "' 64KB ', 65536",
    "1.5 mib, 1572864",
    "1_000, 1000",
    "2G, 2147483648"
  })
  void sizesAreReadAsTyped(String text, long bytes) {
    assertThat(Units.size(text)).isEqualTo(bytes);
    assertThat(Units.size(Units.formatSize(bytes))).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({
    "500ms, PT0.5S",
    "1.5 S, PT1.5S",
    "2 min, PT2M",
    "200 us, PT0.0002S",
    "0, PT0S",
    "1h, PT1H"
  })
  void timesAreReadAsTyped(String text, Duration time) {
    assertThat(Units.duration(text)).isEqualTo(time);
    assertThat(Units.duration(Units.formatDuration(time))).isEqualTo(time);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "10", "-1s", "1,5s", "soon", "5 KiB", "99999999999999999999h", "1 ns"})
  void aBadValueIsRefusedByName(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> EngineSettings.PEER_TIMEOUT.parse("NM4J_PEER_TIMEOUT", text))
        .withMessageContainingAll("NM4J_PEER_TIMEOUT", '"' + text + '"', "10 ms to 24 h");
  }
}
