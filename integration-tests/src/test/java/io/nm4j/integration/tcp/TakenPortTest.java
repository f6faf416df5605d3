package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Node;
import io.nm4j.integration.contract.Cluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Nodes that cannot open the {@code tcp.port} that they were given. */
class TakenPortTest {
  private final Cluster cluster = new Cluster(_ -> Map.of(), 1);

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void aNodeWithTheServersSettingsCanDialItButNotListen() throws IOException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    String setting = "tcp.port=" + port;
    cluster.node(setting).listen("orders").subscribe();

    Node client = cluster.node(setting);

    assertThat(await(client.connect("nm4j://127.0.0.1:" + port + "/orders"))).isNotNull();
    assertThatThrownBy(() -> await(client.listen("orders").next()))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("cannot listen on 127.0.0.1:" + port);
    assertThatThrownBy(() -> cluster.node(setting, "drivers=tcp"))
        .hasMessageContaining("cannot listen on 127.0.0.1:" + port);
  }

  @Test
  void listeningFailsTooIfTheAddressOfAFixedPortIsNotThisHosts() {
    Node node = cluster.node("tcp.port=7001", "tcp.address=192.0.2.77");

    assertThatThrownBy(() -> await(node.listen("orders").next()))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("192.0.2.77");
  }
}
