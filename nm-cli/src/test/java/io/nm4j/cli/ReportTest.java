package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("full")
class ReportTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({"soft, 0, 1 pairs passed", "soft:iwarp, 1, is an iWARP device"})
  void aReportSaysWhatEachPairDidAndHoldsNoSecret(String device, int status, String verdict)
      throws Exception {
    String secret = "-Dnm4j.secret=not-for-the-report";
    try (var server =
        Tool.start(
            directory,
            "report",
            "--serve",
            "--device",
            device,
            secret,
            "-Dnm4j.tcp.address=loopback")) {
      await().atMost(Tool.PATIENCE).until(() -> server.out().endsWith("\n"));
      Path file = directory.resolve("the report.txt");
      try (var client =
          Tool.start(
              directory,
              "report",
              server.out().strip(),
              "--device",
              "soft",
              "--time",
              "20ms",
              "--out",
              file.toString(),
              secret)) {
        assertThat(client.expectStatus(status).out()).contains("Wrote ");
      }
      server.expectStatus(0);

      assertThat(Files.readString(file))
          .contains(verdict, "soft:1: ACTIVE", "ib.device=" + device)
          .doesNotContain("nm4j:1:", "not-for-the-report");
    }
  }
}
