package io.nm4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code nm4j run} does for its ranks, and how a job ends. */
class RunTest {
  @TempDir Path directory;

  @Test
  void ranksGetInputOptionsAndEnvironmentAndTheirLinesStayWhole() throws Exception {
    List<String> command =
        Tool.command(
            directory,
            "run",
            "-n",
            "3",
            "--tag-output",
            "-Dcolour=red",
            "--counters",
            Scenario.class.getName(),
            "chatter");
    try (var job = new Tool(directory, Map.of("NM4J_SPIN", "7us"), command)) {
      try (var input = job.process.getOutputStream()) {
        input.write("hello".getBytes(UTF_8));
      }
      job.expectStatus(0);
      assertThat(job.out().lines())
          .hasSize(150)
          .allMatch(line -> line.matches("\\[(\\d)] .{40}(.{119960})?"))
          .allMatch(line -> line.chars().skip(4).allMatch(c -> c == line.charAt(1)));
      assertThat(job.err().lines())
          .contains("[0] read 'hello' with red and 7us", "[2] read '' with red and 7us")
          .anyMatch(line -> line.matches("\\[1] rank 1 messages.sent [1-9]\\d*"));
      assertNothingIsLeft();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"exit-before-joining", "exit-in-barrier", "exit-with-hook"})
  void theFirstRankToFailIsNamedAndGivesTheStatus(String scenario) throws Exception {
    try (var job = Tool.scenario(directory, "run -n 3", scenario)) {
      job.expectStatus(3);
      assertThat(job.out()).contains("last words");
      assertThat(job.err()).endsWith("nm4j: rank 1 exited with status 3\n");
      assertNothingIsLeft();
    }
  }

  @Test
  void aDeathFailsThePendingCollectiveOfEveryOtherRank() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 4", "die")) {
      assertThat(job.expectStatus(0).out().lines())
          .hasSize(3)
          .allMatch(line -> line.contains("PeerLostException: rank 3 was lost during allReduce"));
    }
  }

  @Test
  @Tag("full")
  void aRankThatEndsOrStallsBeforeJoiningIsNamed() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2", "quit-before-joining")) {
      assertThat(job.expectStatus(1).err()).contains("rank 1 ended without joining");
    }
    try (var job = Tool.scenario(directory, "run -n 2 -Dnm4j.join.timeout=2s", "never-join")) {
      assertThat(job.expectStatus(1).err()).contains("rank 1 did not join within 2 s");
    }
  }

  @Test
  @Tag("full")
  void onlyRanksThatOutnumberTheirCoresYield() throws Exception {
    for (int cores : new int[] {1, 2}) {
      String options = "run -n 2 -XX:ActiveProcessorCount=%d --counters".formatted(cores);
      try (var job = Tool.scenario(directory, options, "join")) {
        assertThat(job.expectStatus(0).err().contains("rank 0 progress.oversubscribed 1"))
            .isEqualTo(cores == 1);
      }
    }
  }

  @Test
  void aSignalReachesEveryRank() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2", "stay")) {
      job.awaitRanks(2);
      job.process.toHandle().destroy();
      assertThat(job.expectStatus(143).out()).contains("hook 0", "hook 1");
    }
  }

  @Test
  void theRanksStopAndGoOnWithTheLauncher() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2", "stay")) {
      var all = new ArrayList<>(job.awaitRanks(2));
      all.add(job.process.toHandle());
      signal("TSTP", job.process.toHandle());
      await()
          .atMost(Tool.PATIENCE)
          .until(() -> all.stream().allMatch(it -> stat(it).contains(") T ")));
      signal("CONT", job.process.toHandle());
      await()
          .atMost(Tool.PATIENCE)
          .until(() -> all.stream().noneMatch(it -> stat(it).contains(") T ")));
      job.process.toHandle().destroy();
      job.expectStatus(143);
    }
  }

  @Test
  @Tag("full")
  void theHeapIsDividedAndTheJobStartsUnderALongPath() throws Exception {
    Path deep = Files.createDirectories(directory.resolve("d".repeat(150)));
    try (var job = Tool.scenario(deep, "run -n 5", "heap")) {
      long host =
          ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
              .getTotalMemorySize();
      LongStream heaps = job.expectStatus(0).out().lines().mapToLong(Long::parseLong);
      assertThat(heaps.sum()).isBetween(Math.min(host / 2, 100L << 30), host / 5 * 4);
    }
  }

  @Test
  @Tag("full")
  void theTraceHasEveryCollectiveOfEveryRank() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2 --trace trace.json", "join")) {
      assertThat(job.expectStatus(0).out().lines())
          .containsExactlyInAnyOrder("rank 0 of 2", "rank 1 of 2");
      JsonObject trace =
          JsonParser.parseString(Files.readString(directory.resolve("trace.json")))
              .getAsJsonObject();
      assertThat(
              trace.getAsJsonArray("traceEvents").asList().stream()
                  .map(JsonElement::getAsJsonObject)
                  .filter(event -> event.get("name").getAsString().equals("barrier()"))
                  .map(event -> event.get("pid") + event.get("ph").getAsString()))
          .contains("1b", "1e", "2b", "2e");
    }
  }

  @Test
  @Tag("full")
  void withKeepGoingTheJobFailsOnlyIfEveryRankDoes() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2 --keep-going", "exit-in-barrier")) {
      assertThat(job.process.waitFor(Tool.PATIENCE)).isTrue();
      assertThat(job.process.exitValue()).isIn(1, 3);
      assertThat(job.err()).contains("rank 1 exited with status 3", "rank 0 exited with status 1");
    }
  }

  @Test
  void theTimeoutEndsTheJob() throws Exception {
    try (var job = Tool.scenario(directory, "run --timeout 300ms", "stay")) {
      assertThat(job.expectStatus(124).err()).contains("--timeout of 300 ms");
      assertNothingIsLeft();
    }
  }

  @Test
  void noRankOutlivesAKilledLauncherNotEvenAStoppedOne() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2", "stay")) {
      List<ProcessHandle> ranks = job.awaitRanks(2);
      signal("STOP", ranks.getFirst());
      job.process.destroyForcibly();
      await().atMost(Tool.PATIENCE).until(() -> ranks.stream().allMatch(RunTest::isDead));
      await().atMost(Tool.PATIENCE).untilAsserted(this::assertNothingIsLeft);
    }
  }

  @Test
  @Tag("full")
  void aSignalEndsALauncherWhoseOutputNobodyReads() throws Exception {
    List<String> command =
        Tool.command(directory, "run", "--tag-output", Scenario.class.getName(), "flood");
    Process launcher = new ProcessBuilder(command).redirectErrorStream(true).start();
    try {
      await().atMost(Tool.PATIENCE).until(() -> launcher.getInputStream().available() >= 32 << 10);

      launcher.toHandle().destroy();

      assertThat(launcher.waitFor(Duration.ofSeconds(40))).as("ended").isTrue();
      assertThat(launcher.exitValue()).isEqualTo(143);
      await().atMost(Tool.PATIENCE).untilAsserted(this::assertNothingIsLeft);
    } finally {
      launcher.destroyForcibly();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"PMI_FD", "PMIX_NAMESPACE"})
  void aLauncherThatCannotBeReachedIsAnErrorAndNotAJobOfOne(String variable) throws Exception {
    var environment = Map.of(variable, "987", "PMI_RANK", "1", "PMI_SIZE", "2");
    List<String> command = Tool.command(directory, "exec", Scenario.class.getName(), "join");
    try (var rank = new Tool(directory, environment, command)) {
      assertThat(rank.expectStatus(1).err()).contains("cannot join the job");
      assertThat(rank.out()).isEmpty();
    }
  }

  /** An orphan stays a zombie where nothing reaps it, as in many containers. */
  private static boolean isDead(ProcessHandle process) {
    return stat(process).contains(") Z ") || !process.isAlive();
  }

  private static String stat(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/stat"));
    } catch (IOException gone) {
      return "";
    }
  }

  private static void signal(String name, ProcessHandle process) throws Exception {
    new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid()).start().waitFor();
  }

  private void assertNothingIsLeft() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      assertThat(files).noneMatch(file -> file.getFileName().toString().startsWith("nm4j-"));
    }
  }
}
