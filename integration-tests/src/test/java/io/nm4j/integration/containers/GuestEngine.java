package io.nm4j.integration.containers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nm4j.integration.contract.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Podman in the Soft-RoCE guest, reached through a port on loopback. */
final class GuestEngine implements AutoCloseable {
  private static final Path LOG = Path.of("target", "guest-podman.log");

  private final int port;
  private final Process guest;

  /** Starts the boot, and returns while it goes on. */
  GuestEngine() throws IOException {
    port = Ports.free();
    var builder = new ProcessBuilder("./rxe-vm", "./guest-podman", Integer.toString(port));
    builder.environment().put("RXE_FORWARD", Integer.toString(port));
    builder.environment().put("RXE_TIMEOUT", "1800");
    guest = builder.redirectErrorStream(true).redirectOutput(LOG.toFile()).start();
  }

  /** Waits until podman answers. */
  URI address() {
    var ping =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/_ping"))
            .version(HttpClient.Version.HTTP_1_1)
            .timeout(Duration.ofSeconds(20))
            .build();
    try (HttpClient client = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build()) {
      await("podman in the guest")
          .atMost(NodeContainer.PATIENCE)
          .failFast(() -> assertThat(guest.isAlive()).as(Files.readString(LOG)).isTrue())
          .ignoreExceptionsInstanceOf(IOException.class)
          .until(() -> client.send(ping, BodyHandlers.discarding()).statusCode() == 200);
    }
    return URI.create("tcp://127.0.0.1:" + port);
  }

  @Override
  public void close() throws InterruptedException {
    // The script then removes its files, and exits.
    guest.descendants().forEach(ProcessHandle::destroy);
    if (!guest.waitFor(Duration.ofSeconds(30))) {
      guest.descendants().forEach(ProcessHandle::destroyForcibly);
      guest.destroyForcibly();
    }
  }
}
