package io.nm4j.integration.containers;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.integration.contract.Ports;
import io.nm4j.integration.jobs.Command;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * The files under docker. The containers run in the Soft-RoCE guest, unless {@code
 * -Dcontainers.engine=URI} names an engine on this host. {@code -Dcontainers.device} then picks
 * their {@code ib.device}.
 */
@Tag("full")
class ContainersTest {
  private static final String STREAMING = "streaming over ibverbs";

  @TempDir Path directory;

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void whenAContainerIsKilledMidStreamItsPeerIsToldAndHasGotNothingWrong() throws Exception {
    String chosen = System.getProperty("containers.engine");
    if (chosen == null) {
      try (var guest = new GuestEngine()) {
        Image.Inputs inputs = Image.Inputs.prepare(directory);
        killMidStream(Image.build(ChosenEngine.connect(guest.address()), inputs), "rxe0", "rxe1");
      } finally {
        ChosenEngine.skipCleanup();
      }
    } else {
      String present = Files.exists(Path.of("/dev/infiniband")) ? "auto" : NodeContainer.SOFT;
      String device = System.getProperty("containers.device", present);
      Image.Inputs inputs = Image.Inputs.prepare(directory);
      try (Image image = Image.build(ChosenEngine.connect(URI.create(chosen)), inputs)) {
        killMidStream(image, device, device);
      }
    }
  }

  @Test
  void composeGivesBothNodesTheDevicesAndLockedMemory() throws Exception {
    String config =
        Command.run(Command.ROOT, List.of("docker-compose", "-f", "docker/compose.yaml", "config"))
            .succeeded()
            .out();
    String services = config.substring(config.indexOf("  client:")).split("\\n(?=\\S)", 2)[0];
    assertThat(services.split("\\n  server:", -1))
        .hasSize(2)
        .allSatisfy(
            node ->
                assertThat(node)
                    .contains("/dev/infiniband", "network_mode: host", "ibverbs,tcp")
                    .containsPattern("memlock:\\s+(hard|soft): -1\\s+(hard|soft): -1"));
  }

  private static void killMidStream(Image image, String serverDevice, String clientDevice)
      throws Exception {
    int port = Ports.free();
    try (var server = NodeContainer.server(image, serverDevice, port);
        var client = NodeContainer.client(image, clientDevice, port)) {
      // A server that is still starting would use up the time that the dial gives to ibverbs.
      server.start();
      server.line("listening");
      client.start();
      assertThat(client.line("streaming")).startsWith(STREAMING);
      assertThat(server.line("streaming")).startsWith(STREAMING);

      server.kill();
      assertThat(client.line("lost")).matches("lost the peer after \\d{3,} good messages: .+");
      assertThat(client.exitStatus()).as("the status once it has closed its node").isEqualTo(3);
    }
  }
}
