package io.nm4j.integration.compatibility;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.contract.Ports;
import io.nm4j.integration.jobs.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The release's examples, compiled against the release, run on the current library. */
@Tag("full")
class ReleasedExamplesTest {
  @TempDir static Path classes;

  @BeforeAll
  @Timeout(value = 10, unit = MINUTES)
  static void compile() throws IOException {
    var arguments = new ArrayList<>(List.of("-proc:none", "-d", classes.toString()));
    arguments.addAll(List.of("-cp", ReleasedBuild.classPath()));
    try (Stream<Path> files = Files.list(ReleasedBuild.root().resolve("examples"))) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
    var javac = ToolProvider.getSystemJavaCompiler();
    assertThat(javac.run(null, null, null, arguments.toArray(String[]::new))).isZero();
  }

  @Test
  void embed() throws Exception {
    assertThat(run("Embed"))
        .isEqualTo("one came back over shm\ntwo came back over shm\nthree came back over shm\n");
  }

  @Test
  void wordCount(@TempDir Path directory) throws Exception {
    Path text = Files.writeString(directory.resolve("text"), "To be, or not to be");
    assertThat(run("-n", "2", "WordCount", text.toString())).isEqualTo("2 be\n2 to\n1 not\n1 or\n");
  }

  @Test
  void integerSort() throws Exception {
    assertThat(run("-n", "2", "IntegerSort", "S")).contains("Verification = SUCCESSFUL");
  }

  @Test
  void jacobi() throws Exception {
    assertThat(run("-n", "2", "Jacobi", "16"))
        .matches("16 x 16 points: \\d+ sweeps, largest error \\d\\.\\d+e-(08|09|1\\d)\n");
  }

  @Test
  void keyValue() throws Exception {
    assertThat(run("-n", "2", "KeyValue"))
        .isEqualTo("rank 1: 111 -> 12321\nrank 1: 1001 -> absent\n");
  }

  @Test
  void twoWayStream() throws Exception {
    int port = Ports.free();
    var arguments = new ArrayList<>(List.of("exec", "-Dnm4j.tcp.port=" + port));
    arguments.addAll(Version.QUICK_START);
    arguments.addAll(List.of("-cp", classes.toString(), "TwoWayStream", "1000"));
    Process server =
        new ProcessBuilder(Version.CURRENT.java(Version.TOOL, arguments))
            .redirectErrorStream(true)
            .start();
    try {
      assertThat(server.inputReader().readLine()).isEqualTo("listening");
      assertThat(run("TwoWayStream", "1000", "nm4j://127.0.0.1:" + port + "/numbers"))
          .endsWith("finished after 1000 good messages\n");
    } finally {
      server.destroyForcibly();
    }
  }

  private static String run(String... program) throws Exception {
    var arguments = new ArrayList<>(List.of("run", "-cp", classes.toString()));
    arguments.addAll(Version.QUICK_START);
    arguments.addAll(List.of(program));
    Command job = Version.CURRENT.tool(List.of(), arguments).succeeded();
    assertThat(job.err()).isEmpty();
    return job.out();
  }
}
