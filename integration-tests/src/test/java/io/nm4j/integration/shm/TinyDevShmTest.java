package io.nm4j.integration.shm;

import static io.nm4j.integration.contract.Contract.TAG;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Gate;
import io.nm4j.cli.Main;
import io.nm4j.integration.contract.ChildClassPath;
import io.nm4j.integration.contract.Payloads;
import io.nm4j.ranks.World;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** Runs a job in namespaces of its own, where whatever it leaves behind is plain to see. */
@Tag("full")
class TinyDevShmTest {
  private static final String SCRIPT =
      """
      mount -t tmpfs -o size=4k tiny /dev/shm || exit
      "$@"
      echo "status $?"
      echo "left: $(ls -A /dev/shm; grep nm4j /proc/net/unix; grep -lsx java /proc/[0-9]*/comm)"
      """;

  /** When rank 1 is killed. */
  enum Stage {
    NEVER,
    BEFORE_JOINING,
    WHILE_JOINING,
    BEFORE_CONNECTING,
    MID_STREAM
  }

  @ParameterizedTest
  @EnumSource
  void aJobNeedsNoRoomInDevShmAndLeavesNothingHoweverARankEnds(Stage stage, @TempDir Path temporary)
      throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = ChildClassPath.VALUE;
    ProcessBuilder builder = new ProcessBuilder("unshare", "--user", "--map-root-user", "--net");
    List<String> command = builder.command();
    command.addAll(List.of("--pid", "--kill-child", "--mount-proc", "sh", "-c", SCRIPT, "sh"));
    command.addAll(List.of(java, "-cp", classPath));
    command.addAll(List.of(Main.class.getName(), "run", "-n", "2", "--driver", "shm"));
    command.addAll(
        List.of("--timeout", "90s", "-cp", classPath, Rank.class.getName(), stage.name()));
    builder
        .environment()
        .put(
            "JAVA_TOOL_OPTIONS",
            "-XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.io.tmpdir=" + temporary);

    Process job = builder.redirectErrorStream(true).start();
    try {
      job.getOutputStream().close();
      List<String> output = job.inputReader().readAllLines();

      assertThat(output).endsWith(stage == Stage.NEVER ? "status 0" : "status 137", "left: ");
      assertThat(output.contains("exchanged over shm")).isEqualTo(stage == Stage.NEVER);
      assertThat(temporary).isEmptyDirectory();
    } finally {
      job.destroyForcibly();
    }
  }

  static final class Rank {
    private static final int COUNT = 32;
    private static final int SIZE = 1 << 20;

    public static void main(String[] arguments) {
      Stage fatal = System.getenv("PMI_RANK").equals("1") ? Stage.valueOf(arguments[0]) : null;
      dieIf(fatal == Stage.BEFORE_JOINING);
      if (fatal == Stage.WHILE_JOINING) {
        Thread.ofPlatform().daemon().start(Rank::dieOnceListening);
      }
      try (World world = World.join()) {
        dieIf(fatal == Stage.BEFORE_CONNECTING || fatal == Stage.WHILE_JOINING);
        Gate other = world.gate(1 - world.rank());
        var received = other.receive(TAG).doOnNext(_ -> dieIf(fatal == Stage.MID_STREAM));
        Mono.when(
                other.send(TAG, Payloads.stream(COUNT, _ -> SIZE)),
                Payloads.expect(received, COUNT, _ -> SIZE))
            .block();
        System.out.println("exchanged over " + other.driver());
      }
    }

    private static void dieOnceListening() {
      try {
        while (!Files.readString(Path.of("/proc/net/unix")).contains("@nm4j-")) {
          Thread.onSpinWait();
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      dieIf(true);
    }

    private static void dieIf(boolean due) {
      if (due) {
        try {
          new ProcessBuilder("sh", "-c", "kill -KILL $PPID").start().onExit().join();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }
}
