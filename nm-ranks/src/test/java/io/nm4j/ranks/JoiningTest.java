package io.nm4j.ranks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nm4j.NodeConfig;
import io.nm4j.ranks.launcher.Launchers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs that form with no launcher. */
class JoiningTest {
  private static final NodeConfig CONFIG = NodeConfig.defaults().with("join.timeout", "40s");

  @ParameterizedTest
  @ValueSource(strings = {"64", "0"})
  void ranksMeetAtTheAddressOfRankZero(String preconnect) throws IOException {
    String address = "localhost:" + freePort();
    NodeConfig config = CONFIG.with("join.preconnect", preconnect);

    assertSums(
        LocalJob.atOnce(
            List.of(2, 1, 0), rank -> World.join(address, rank, 3, "a secret", config)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"True", "False"})
  void torchrunsVariablesFormAJobThoughTheirPortIsTaken(String agentStore) throws IOException {
    try (ServerSocket agent = new ServerSocket(0)) {
      assertSums(
          LocalJob.atOnce(
              List.of(0, 1, 2),
              rank -> {
                var variables =
                    Map.of(
                        "RANK",
                        " " + rank,
                        "WORLD_SIZE",
                        "3",
                        "MASTER_ADDR",
                        "127.0.0.1",
                        "MASTER_PORT",
                        "" + agent.getLocalPort(),
                        "TORCHELASTIC_USE_AGENT_STORE",
                        agentStore);
                try {
                  return World.join(
                      Launchers.connect(
                          variables, Duration.ofSeconds(40), CONFIG.with("secret", "s")),
                      CONFIG);
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              }));
    }
  }

  @Test
  void whatKeepsAJobFromFormingIsNamed() throws IOException {
    String address = "127.0.0.1:" + freePort();
    NodeConfig brief = CONFIG.with("join.timeout", "3s");
    var variables =
        Map.of("RANK", "0", "WORLD_SIZE", "2", "MASTER_ADDR", "localhost", "MASTER_PORT", "1");

    assertThatThrownBy(() -> Launchers.connect(variables, Duration.ofSeconds(1), CONFIG))
        .hasMessageContaining("NM4J_SECRET");
    assertThatThrownBy(() -> World.join("localhost", 0, 2, "s"))
        .hasMessageContaining("not HOST:PORT");
    assertThatThrownBy(() -> World.join(address, 2, 2, "s"))
        .hasMessageContaining("no rank 2 in a job of 2");
    assertThat(
            LocalJob.atOnce(
                List.of(0, 1),
                rank -> catchThrowable(() -> World.join(address, rank, 2 + rank, "s", CONFIG))))
        .allMatch(
            e ->
                e.getMessage()
                    .contains("a process joined as rank 1 of 3, but the job has 2 ranks"));
    assertThat(
            LocalJob.atOnce(
                List.of(0, 1),
                rank ->
                    catchThrowable(() -> World.join(address, rank, 2, "s" + rank, brief))
                        .getMessage()))
        .satisfiesExactly(
            root -> assertThat(root).contains("rank 1 did not join"),
            other -> assertThat(other).contains("rank 0 was not reached"));
  }

  private static void assertSums(List<World> worlds) {
    assertThat(
            LocalJob.atOnce(
                worlds,
                world -> {
                  try (world) {
                    return world
                        .allReduce(new int[] {world.rank() + 1, world.localSize()}, Op.SUM)
                        .block();
                  }
                }))
        .allMatch(sums -> Arrays.equals(sums, new int[] {6, 9}));
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0)) {
      return socket.getLocalPort();
    }
  }
}
