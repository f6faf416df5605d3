package io.nm4j.ranks.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nm4j.NodeConfig;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LaunchersTest {
  private static final Duration BRIEF = Duration.ofMillis(200);

  @TempDir Path directory;

  @Test
  void aBatchScriptOutsideAnyStepIsAJobOfOne() throws IOException {
    try (Launcher launcher =
        Launchers.connect(
            Map.of("SLURM_NTASKS", "4", "SLURM_PROCID", "0"), BRIEF, NodeConfig.defaults())) {
      assertThat(launcher.size()).isOne();
    }
  }

  @Test
  void oneOfSeveralProcessesWithNoServiceIsAnError() {
    assertRefused(Map.of("SLURM_STEP_NUM_TASKS", "4"), "SLURM_STEP_NUM_TASKS=4", "--mpi=pmix");
    assertRefused(Map.of("OMPI_COMM_WORLD_SIZE", "2"), "OMPI_COMM_WORLD_SIZE=2");
    assertRefused(Map.of("PMI_SIZE", "2", "PMI_RANK", "1"), "PMI_SIZE=2");
    assertRefused(Map.of("PMI_RANK", "1"), "PMI_RANK is set");
  }

  @Test
  void malformedVariablesAreNamed() {
    assertRefused(Map.of("PMI_FD", "seven"), "PMI_FD is \"seven\"");
    assertRefused(Map.of("PMI_PORT", "nowhere"), "PMI_PORT=nowhere", "HOST:PORT");
  }

  @Test
  void aServiceThatIsGoneOrSilentIsAnError() throws IOException {
    String socket = directory.resolve("pmi").toString();
    var environment = Map.of(Launchers.SOCKET, socket, "PMI_RANK", "0", "PMI_SIZE", "2");
    assertRefused(environment, "cannot use the launcher", socket);
    try (var silent = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      silent.bind(UnixDomainSocketAddress.of(socket));
      assertRefused(environment, "did not answer within 200 ms");
    }
  }

  private static void assertRefused(Map<String, String> environment, String... words) {
    assertThatIOException()
        .isThrownBy(() -> Launchers.connect(environment, BRIEF, NodeConfig.defaults()))
        .withMessageContainingAll(words);
  }
}
