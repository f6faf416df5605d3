package io.nm4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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
  void aRankThatEndsOrStallsBeforeJoiningIsNamed() throws Exception {
    try (var job = Tool.scenario(directory, "run -n 2", "quit-before-joining")) {
      assertThat(job.expectStatus(1).err()).contains("rank 1 ended without joining");
    }
    try (var job = Tool.scenario(directory, "run -n 2 -Dnm4j.join.timeout=2s", "never-join")) {
      assertThat(job.expectStatus(1).err()).contains("rank 1 did not join within 2 s");
    }
  }

  @Test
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
      new ProcessBuilder("sh", "-c", "kill -s STOP " + ranks.getFirst().pid()).start().waitFor();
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
    try {
      return !process.isAlive()
          || Files.readString(Path.of("/proc/" + process.pid() + "/stat")).contains(") Z ");
    } catch (IOException gone) {
      return !process.isAlive();
    }
  }

  private void assertNothingIsLeft() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      assertThat(files).noneMatch(file -> file.getFileName().toString().startsWith("nm4j-"));
    }
  }
}
