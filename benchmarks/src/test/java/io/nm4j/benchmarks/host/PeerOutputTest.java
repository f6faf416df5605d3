package io.nm4j.benchmarks.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The samples are from UCX 1.13.1. */
class PeerOutputTest {
  private static final String UCX_HEADING =
      "iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr\n";

  @Test
  void ucxsMessageRateAgreesWithTheLatencyThatItPrints() throws IOException {
    assertThat(
            Ucx.nanosPerMessage(
                UCX_HEADING + "2000,0.085,0.194,0.194,39.32,39.32,5154291,5154291\n"))
        .isCloseTo(194, withinPercentage(0.1));
  }

  @Test
  void ucxPadsASmallCount() throws IOException {
    assertThat(
            Ucx.nanosPerMessage(
                UCX_HEADING + "   8,0.190,106.096,106.096,9425.40,9425.40,9425,9425\n"))
        .isCloseTo(106_096, withinPercentage(0.1));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Waiting for connection...\n",
        UCX_HEADING,
        UCX_HEADING + "8,0.1\n",
        UCX_HEADING + "8,0,0,0,0,0,0,0\n"
      })
  void ucxOutputWithNoRateIsRefused(String output) {
    assertThatIOException()
        .isThrownBy(() -> Ucx.nanosPerMessage(output))
        .withMessageContaining("overall_mr");
  }

  @Test
  void theFirstDirectoryWithAnyOfAProgramsNamesIsUsed(@TempDir Path first, @TempDir Path second)
      throws IOException {
    for (Path file : List.of(first.resolve("b"), second.resolve("a"), second.resolve("b"))) {
      assertThat(Files.createFile(file).toFile().setExecutable(true)).isTrue();
    }
    assertThat(Host.find(List.of(first, second), "p", "a", "b")).isEqualTo(first.resolve("b"));
    assertThat(Host.find(List.of(second, first), "p", "a", "b")).isEqualTo(second.resolve("a"));
  }

  @Test
  void theFirstTwoAllowedCoresAreUsed() throws IOException {
    assertThat(Host.firstTwoCores("Cpus_allowed:\tf\nCpus_allowed_list:\t0-3\n"))
        .containsExactly("0", "1");
    assertThat(Host.firstTwoCores("Cpus_allowed_list:\t2,8-11\n")).containsExactly("2", "8");
    assertThatIOException()
        .isThrownBy(() -> Host.firstTwoCores("Cpus_allowed_list:\t5\n"))
        .withMessageContaining("two cores");
  }

  @Test
  void aProgramThatIsNotInstalledIsNamedWithItsPackage() {
    assertThatIOException()
        .isThrownBy(() -> Host.require("no_such_perftest", "some-utils"))
        .withMessage("there is no no_such_perftest; install the package some-utils");
  }
}
