package io.nm4j.integration.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.cli.Main;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("guest")
class SoftRoceJobsTest {
  private static final List<String> QUICK = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  @Test
  void wordCountIsRightAndVectorConnectSendsNoDatagram(@TempDir Path directory) throws Exception {
    Path text = Files.writeString(directory.resolve("text"), "To be, or not to be. ".repeat(5000));
    Command job = run("-n", "4", "--counters", "examples/WordCount.java", text.toString());
    assertThat(job.out()).isEqualTo("10000 be\n10000 to\n5000 not\n5000 or\n");
    assertThat(job.err().lines().filter(line -> line.contains(" ibverbs.datagrams.sent ")))
        .hasSize(4)
        .allMatch(line -> line.endsWith(" 0"));
  }

  @Test
  void integerSortPassesThePublishedVerification() throws Exception {
    assertThat(run("-n", "2", "examples/IntegerSort.java", "S").out())
        .contains("Verification = SUCCESSFUL");
  }

  private static Command run(String... arguments) throws Exception {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(QUICK);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(List.of("run", "--driver", "ibverbs", "--device", "rxe0"));
    command.addAll(QUICK);
    command.addAll(List.of(arguments));
    return Command.run(Command.ROOT, command).succeeded();
  }
}
