package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Connection;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeEvent;
import io.nm4j.PeerLostException;
import io.nm4j.integration.contract.Ports;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import reactor.core.publisher.Mono;

/** The nodes of one test of fixed addresses, which end with it. */
final class Services implements AutoCloseable {
  record Server(Node node, int port, List<NodeEvent> events) {
    String address() {
      return "nm4j://localhost:" + port + "/echo-service";
    }

    List<String> reasons(NodeEvent.Kind kind) {
      return events.stream().filter(event -> event.kind() == kind).map(NodeEvent::reason).toList();
    }
  }

  private final List<Node> nodes = new ArrayList<>();

  Node node(NodeConfig config) {
    nodes.add(Node.open(config));
    return nodes.getLast();
  }

  /** Opens a node at a fixed port, with an echo service. */
  Server server(NodeConfig config) throws IOException {
    int port = Ports.free();
    var server =
        new Server(node(config.with("tcp.port", "" + port)), port, new CopyOnWriteArrayList<>());
    server.node.events().subscribe(server.events::add);
    server
        .node
        .listen("echo-service")
        .subscribe(
            c ->
                c.send(c.inbound().map(Message::bytes))
                    .onErrorComplete()
                    .doFinally(_ -> c.close())
                    .subscribe());
    return server;
  }

  static Connection assertEchoes(Mono<Connection> connecting) {
    return assertEchoes(connecting.block(PATIENCE));
  }

  static Connection assertEchoes(Connection connection) {
    byte[] payload = "a payload in plain words".getBytes(UTF_8);
    assertThat(connection.send(payload).then(connection.receiveOne()).block(PATIENCE).bytes())
        .isEqualTo(payload);
    return connection;
  }

  static void assertRefused(Mono<?> connecting, String... words) {
    assertThatThrownBy(() -> connecting.block(PATIENCE))
        .hasMessageContainingAll(words)
        .isInstanceOfSatisfying(PeerLostException.class, e -> assertThat(e.isRefusal()).isTrue());
  }

  @Override
  public void close() {
    for (Node node : nodes) {
      try {
        node.close();
      } catch (PeerLostException cutOnPurpose) {
        // Some tests leave a gate with no path.
      }
    }
  }
}
