package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchTest {
  @TempDir Path directory;

  @Test
  void latencyComesWithPercentilesTheFloorAndCounters() throws Exception {
    try (var bench = Tool.start(directory, "bench", "latency", "--time", "50ms")) {
      assertThat(bench.expectStatus(0).out())
          .containsPattern("latency of 8 B over \\w+, api decoder\n  \\d+ ns one way")
          .containsPattern("p50 \\d+ ns, p99 \\d+ ns, p99.9 \\d+ ns")
          .containsPattern("floor \\d+ ns before, \\d+ ns after")
          .contains("messages.sent");
    }
  }

  @Test
  void theMessagesThatARateCountsWereReceived() throws Exception {
    everyApiMovesTheMessagesThatItCounts("rate", "decoder");
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({
    "latency,message", "latency,block", "latency,allreduce",
    "rate,message", "bandwidth,decoder", "bandwidth,block"
  })
  void everyApiMovesTheMessagesThatItCounts(String measure, String api) throws Exception {
    try (var bench =
        Tool.start(directory, "bench", measure, "--api", api, "--time", "50ms", "--json")) {
      String json = bench.expectStatus(0).out();
      assertThat(json).startsWith("{\"measure\":\"" + measure).endsWith("}]}\n");
      String receiver = json.substring(json.lastIndexOf('{'));
      assertThat(number(receiver, "messages.received"))
          .isGreaterThanOrEqualTo(number(json, "count"));
      assertThat(number(json, "median")).isBetween(number(json, "min"), number(json, "max"));
    }
  }

  private static double number(String json, String name) {
    Matcher field = Pattern.compile("\"" + name + "\":([-+.e\\d]+)").matcher(json);
    assertThat(field.find()).as("%s in %s", name, json).isTrue();
    return Double.parseDouble(field.group(1));
  }
}
