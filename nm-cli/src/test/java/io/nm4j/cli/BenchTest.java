package io.nm4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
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
  @Tag("full")
  void theMessagesThatARateCountsWereReceived() throws Exception {
    everyApiMovesTheMessagesThatItCounts("rate", "decoder");
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({
    "latency,message",
    "latency,block",
    "latency,allreduce",
    "rate,message",
    "bandwidth,decoder",
    "bandwidth,block",
    "bandwidth,buffer",
    "latency,segment"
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

  @Test
  @Tag("full")
  void aServerServesOneCallerAfterAnotherAndOutlivesOneThatDies() throws Exception {
    try (var server = Tool.start(directory, "bench", "--serve", "--driver", "tcp")) {
      await().atMost(Tool.PATIENCE).until(() -> server.out().endsWith("\n"));
      String url = server.out().strip();

      try (var doomed = bench("rate --sweep --size 256m --time 100ms --peer " + url)) {
        await().atMost(Tool.PATIENCE).until(() -> doomed.out().contains("8 B"));
      }
      await().atMost(Tool.PATIENCE).until(() -> server.err().contains("gave up on"));

      try (var sweep = bench("latency --sweep --size 100 --time 20ms --peer " + url)) {
        assertThat(sweep.expectStatus(0).out().lines().map(l -> l.strip().replaceAll(" +", " ")))
            .satisfiesExactly(
                line -> assertThat(line).isEqualTo("latency over tcp, api decoder"),
                line -> assertThat(line).isEqualTo("size median ns p50 p99 p99.9"),
                line -> assertThat(line).matches("8 B( \\d+){4}"),
                line -> assertThat(line).matches("64 B( \\d+){4}"),
                line -> assertThat(line).matches("100 B( \\d+){4}"));
      }
      try (var stream = bench("bandwidth --api buffer --time 20ms --json --peer " + url)) {
        String json = stream.expectStatus(0).out();
        assertThat(json).contains("\"driver\":\"tcp\"").doesNotContain("floor");
        assertThat(number(json.substring(json.lastIndexOf('{')), "messages.received"))
            .isGreaterThanOrEqualTo(number(json, "count"));
      }

      server.process.destroy();
      server.expectStatus(128 + 15);
      try (var late = bench("latency -Dnm4j.peer.timeout=200ms --peer " + url)) {
        assertThat(late.expectStatus(1).err()).contains("\nnm4j: lost ").doesNotContain("\tat ");
      }
    }
  }

  @ParameterizedTest
  @Tag("full")
  @CsvSource({
    "--json, MEASURE",
    "--serve --size 8, to the other side",
    "latency --peer nonsense, bad URL for --peer",
    "latency --api allreduce --peer nonsense, ranks of one job"
  })
  void optionsThatCannotWorkAreRefusedByName(String options, String complaint) throws Exception {
    try (var bench = bench(options)) {
      assertThat(bench.expectStatus(2).err()).contains(complaint);
    }
  }

  private Tool bench(String options) throws IOException {
    return Tool.start(directory, ("bench " + options).split(" "));
  }

  private static double number(String json, String name) {
    Matcher field = Pattern.compile("\"" + name + "\":([-+.e\\d]+)").matcher(json);
    assertThat(field.find()).as("%s in %s", name, json).isTrue();
    return Double.parseDouble(field.group(1));
  }
}
