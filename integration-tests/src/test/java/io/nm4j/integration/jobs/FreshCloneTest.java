package io.nm4j.integration.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class FreshCloneTest {
  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void theFirstCommandBuildsTheToolAndCountsWords(@TempDir Path directory) throws Exception {
    Path clone = Files.createDirectory(directory.resolve("a clone"));
    String copy = "tar -c --exclude=target --exclude=.git . | tar -x -C \"$0\"";
    Command.run(Command.ROOT, List.of("sh", "-c", copy, clone.toString())).succeeded();
    Files.writeString(clone.resolve("text"), "To be, or not to be");
    List<String> command =
        List.of(
            "env",
            "-u",
            "JAVA_HOME",
            "NM4J_AOT_CACHE=off", // Its builder would outlive the test, in the user's home.
            "./nm4j",
            "run",
            "-n",
            "4",
            "examples/WordCount.java",
            "text");

    Command first = Command.run(clone, command).succeeded();
    assertThat(first.out()).isEqualTo("2 be\n2 to\n1 not\n1 or\n");
    assertThat(first.err()).startsWith("nm4j: building").hasLineCount(1);
    assertThat(Command.run(clone, command)).isEqualTo(new Command(0, first.out(), ""));
  }
}
