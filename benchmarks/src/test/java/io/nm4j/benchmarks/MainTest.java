package io.nm4j.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.benchmarks.model.Measurement;
import io.nm4j.benchmarks.report.Results;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class MainTest {
  @TempDir Path directory;
  private final StringWriter console = new StringWriter();

  @Test
  void anUnknownRowIsRefusedWithTheKnownOnes() {
    assertThat(run("--only shm-latncy")).isEqualTo(2);
    assertThat(console.toString()).contains("no suite or row \"shm-latncy\"", "shm: shm-latency");
  }

  @Test
  void aBaselineThatIsNotBuiltIsRefused() {
    assertThat(run("--list --baseline " + directory)).isEqualTo(1);
    assertThat(console.toString()).contains(directory + " is not a built checkout");
  }

  /** One contender of each kind, since a JVM pair takes a second to start. */
  @Test
  @Tag("full")
  @Timeout(600)
  void everyKindOfImplementationRunsAndLeavesNoProcess() throws IOException {
    assertThat(
            smoke(
                "shm-allreduce,shm-bandwidth,rsocket-rate",
                "allreduce,buffer,aeron,ucx,mpi,rsocket"))
        .containsExactly(
            "shm-bandwidth: nm4j buffer",
            "shm-bandwidth: Aeron",
            "shm-bandwidth: UCX",
            "shm-bandwidth: Open MPI",
            "rsocket-rate: RSocket on nm4j",
            "rsocket-rate: RSocket on Reactor Netty",
            "shm-allreduce: nm4j allreduce",
            "shm-allreduce: Open MPI");
    assertThat(results().runs().getFirst())
        .containsPattern("Aeron [\\d.]+, Open MPI [\\d.]+, UCX [\\d.]+");
    assertThat(smoke("shm-ring,first-barriers", "=256k,barrier,mpi"))
        .containsExactly(
            "shm-ring: nm4j, shm.ring=256k",
            "shm-ring: nm4j, shm.ring=256k",
            "first-barriers: nm4j barrier",
            "first-barriers: Open MPI");
    assertThat(smoke("tcp-latency,idle-gates,after-idle", "ucx,mpi,gates,tcp"))
        .containsExactly(
            "tcp-latency: UCX",
            "tcp-latency: Open MPI",
            "after-idle: nm4j tcp",
            "idle-gates: nm4j decoder, 256 idle gates");
  }

  @Test
  @Tag("full")
  void aContenderThatCannotStartIsReportedWithItsOwnWords() throws IOException {
    assertThat(run("--smoke --only tcp-rate -J-XX:+NoSuchOption")).isEqualTo(1);

    assertThat(directory.resolve("results.md"))
        .content()
        .containsPattern("- nm4j decoder in tcp-rate: it ended with status 1; .*NoSuchOption");
    assertThat(results().measurements()).extracting(Measurement::contender).containsExactly("UCX");
  }

  private List<String> smoke(String rows, String contenders) throws IOException {
    int status =
        run(
            "--smoke -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC --only "
                + rows
                + " --with "
                + contenders);
    assertThat(status).as("%s", console).isZero();
    assertThat(ProcessHandle.current().descendants())
        .allSatisfy(process -> assertThat(process.onExit()).succeedsWithin(Duration.ofMinutes(1)));
    assertThat(results().measurements()).allMatch(round -> round.value() > 0);
    return results().measurements().stream().map(m -> m.row() + ": " + m.contender()).toList();
  }

  private Results results() throws IOException {
    return Results.read(directory.resolve("results.json"));
  }

  private int run(String options) {
    var arguments = new ArrayList<>(List.of(options.split(" ")));
    arguments.addAll(List.of("--out", directory.toString()));
    var writer = new PrintWriter(console, true);
    return Main.command().setOut(writer).setErr(writer).execute(arguments.toArray(String[]::new));
  }
}
