package io.nm4j.integration.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.cli.Main;
import io.nm4j.integration.contract.ChildClassPath;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("guest")
class SoftRoceJobsTest {
  private static final List<String> QUICK = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  @Test
  void integerSortPassesThePublishedVerification() throws Exception {
    assertThat(run("-n", "2", "examples/IntegerSort.java", "S").out())
        .contains("Verification = SUCCESSFUL");
  }

  private static Command run(String... arguments) throws Exception {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(QUICK);
    command.addAll(List.of("-cp", ChildClassPath.VALUE, Main.class.getName()));
    command.addAll(List.of("run", "--driver", "ibverbs", "--device", "rxe0"));
    command.addAll(QUICK);
    command.addAll(List.of(arguments));
    return Command.run(Command.ROOT, command).succeeded();
  }
}
