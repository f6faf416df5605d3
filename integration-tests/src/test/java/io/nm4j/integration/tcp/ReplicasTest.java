package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.PATIENCE;
import static io.nm4j.integration.tcp.Services.assertEchoes;
import static io.nm4j.integration.tcp.Services.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nm4j.Connection;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeEvent;
import io.nm4j.integration.tcp.Services.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Sinks;

class ReplicasTest {
  private static final NodeConfig TCP = NodeConfig.defaults().with("drivers", "tcp");

  private final Services services = new Services();

  @TempDir Path directory;

  @AfterEach
  void close() {
    services.close();
  }

  @Test
  void everyDialWorksBehindABalancer() throws IOException {
    Server one = services.server(TCP);
    Server two = services.server(TCP);
    try (var proxy = new Proxy(0, one.port(), two.port())) {
      for (int i = 0; i < 6; i++) {
        assertEchoes(services.node(TCP).connect(proxy.address("echo-service")));
      }
      assertThat(List.of(one.node().gates().size(), two.node().gates().size()))
          .containsExactly(3, 3);
    }
  }

  @Test
  @Tag("full")
  void anIdleGateOutlivesAProxysIdleTimeout() throws Exception {
    NodeConfig quick = TCP.with("peer.timeout", "3s");
    Server server = services.server(quick);
    try (var proxy = new Proxy(4000, server.port())) {
      Connection connection =
          assertEchoes(services.node(quick).connect(proxy.address("echo-service")));
      Thread.sleep(6000);
      assertEchoes(connection);
      assertThat(server.reasons(NodeEvent.Kind.RAIL_LOST)).isEmpty();
    }
  }

  @Test
  void secretsRotateThroughTheirFile() throws IOException {
    Path file = Files.writeString(directory.resolve("secrets"), "\uFEFFold \r\n\r\n");
    Server server = services.server(TCP.with("secret.file", file.toString()));
    Node client = services.node(TCP);
    Connection before = assertEchoes(client.connectWithSecret(server.address(), "old"));
    assertRefused(client.connectWithSecret(server.address(), "new"), "secret");

    Files.writeString(file, "old\nnew");
    assertEchoes(client.connectWithSecret(server.address(), "new"));
    Files.writeString(file, "new\n");
    assertRefused(client.connectWithSecret(server.address(), "old"), "secret");
    Path both = Files.writeString(directory.resolve("both"), "old\nnew\n");
    assertEchoes(services.node(TCP.with("secret.file", both.toString())).connect(server.address()));
    Files.writeString(file, "");
    assertEchoes(client.connectWithSecret(server.address(), "new"));
    assertRefused(client.connect(server.address()), "needs a secret");
    assertEchoes(before);
    assertThatThrownBy(() -> Node.open(TCP.with("secret.file", file.toString())))
        .hasMessageContaining("holds no secret");
  }

  @Test
  void aDrainFreesTheNameTellsCallersAndWaitsForThem() throws IOException {
    Server server = services.server(TCP);
    Node client = services.node(TCP);
    Connection connection = assertEchoes(client.connect(server.address()));

    var drained = server.node().drain("echo-service").toFuture();

    connection.onDrain().block(PATIENCE);
    assertThatThrownBy(() -> client.connect(server.address()).block(PATIENCE))
        .isInstanceOf(ConnectionRefusedException.class);
    assertEchoes(connection);
    assertThat(drained).isNotDone();
    connection.close();
    assertThat(drained).succeedsWithin(PATIENCE);
  }

  @Test
  void aBoundedSendKeepsASlowSubscriberFresh() {
    Node server = services.node(TCP);
    Sinks.Many<byte[]> prices = Sinks.many().multicast().directBestEffort();
    server
        .listen("prices")
        .subscribe(
            c ->
                c.sendBounded(prices.asFlux().onBackpressureLatest(), 2)
                    .onErrorComplete()
                    .subscribe());
    Connection connection = services.node(TCP).connect(server.url(), "prices").block(PATIENCE);
    await().atMost(PATIENCE).until(() -> prices.currentSubscriberCount() == 1);

    for (int price = 1; price <= 100; price++) {
      prices.tryEmitNext(new byte[] {(byte) price}).orThrow();
    }

    assertThat(
            connection
                .inbound()
                .map(message -> (int) message.bytes()[0])
                .take(3)
                .collectList()
                .block(PATIENCE))
        .containsExactly(1, 2, 100);
  }
}
