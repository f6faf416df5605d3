package io.nm4j.integration.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.cli.bench.PortReport;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The report between the guest's two devices, on the real libibverbs and beside the real perftest.
 */
@Tag("guest")
class SoftRoceReportTest {
  @Test
  void thePairPassesAndIsMeasured(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("report.txt");
    Process server = new ProcessBuilder(on("rxe0")).redirectError(new File("/dev/null")).start();
    try {
      String url = server.inputReader().readLine();
      List<String> client = new ArrayList<>(on("rxe1"));
      client.addAll(List.of(url, file.toString(), "PT0.05S"));
      var _ = Guest.run(client);

      String report = Files.readString(file);
      System.out.print(report);
      assertThat(report)
          .containsPattern("rxe1:1 +rxe0:1 +[0-9.]+ +passed +[0-9.]+ +\\S+ +[0-9.]+")
          .contains("access.rdma=", "1 pairs passed, and 0 failed")
          .doesNotContain(url);
      assertThat(server.waitFor()).isZero();
    } finally {
      server.destroyForcibly();
    }
  }

  private static List<String> on(String device) {
    return Guest.java(
        List.of(
            "env",
            "NM4J_IB_DEVICE=" + device,
            "NM4J_PEER_TIMEOUT=60s",
            "NM4J_TCP_ADDRESS=loopback"),
        PortReport.class);
  }
}
