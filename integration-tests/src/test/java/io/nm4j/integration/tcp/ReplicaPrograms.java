package io.nm4j.integration.tcp;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.rsocket.Nm4jClientTransport;
import io.nm4j.rsocket.Nm4jServerTransport;
import io.rsocket.Payload;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketClient;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.loadbalance.LoadbalanceRSocketClient;
import io.rsocket.util.DefaultPayload;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** The processes of {@link RollingRestartTest}. A line of input ends one. */
final class ReplicaPrograms {
  private static final Retry RECONNECT = Retry.fixedDelay(3000, Duration.ofMillis(20));

  private ReplicaPrograms() {}

  public static void main(String[] arguments) throws IOException {
    switch (arguments[0]) {
      case "server" -> server(arguments[1]);
      case "client" -> client(arguments[1]);
      default -> spread();
    }
  }

  private static void server(String name) {
    try (Node node = serve(NodeConfig.defaults(), name)) {
      IO.println("ready");
      IO.readln();
      node.drain("orders").block(Duration.ofMinutes(1));
    }
  }

  /** Keeps 24 calls in flight on six connections, and prints each server when it first answers. */
  private static void client(String address) {
    try (Node node = Node.open()) {
      AtomicBoolean stop = new AtomicBoolean();
      var calls =
          Flux.range(0, 6)
              .flatMap(
                  _ -> {
                    RSocketClient client =
                        RSocketClient.from(
                            RSocketConnector.create()
                                .reconnect(RECONNECT)
                                .connect(Nm4jClientTransport.create(node, address)));
                    return Flux.range(0, 4).flatMap(_ -> call(client).repeat(() -> !stop.get()));
                  })
              .distinct()
              .doOnNext(IO::println)
              .then()
              .toFuture();
      IO.readln();
      stop.set(true);
      calls.join();
      IO.println("no call failed");
    }
  }

  /**
   * The name has four addresses: two with a server, one that refuses and one that never answers.
   */
  private static void spread() throws IOException {
    NodeConfig config = NodeConfig.defaults().with("tcp.port", "7000");
    try (Node _ = serve(config.with("tcp.address", "127.0.0.2"), "two");
        Node three = serve(config.with("tcp.address", "127.0.0.3"), "three");
        var _ = new ServerSocket(7000, 50, InetAddress.ofLiteral("127.0.0.4"));
        Node node = Node.open(NodeConfig.defaults().with("peer.timeout", "1h"))) {
      var transport = Nm4jClientTransport.create(node, "nm4j://orders.test:7000/orders");
      Mono<String> fresh =
          Mono.defer(() -> call(RSocketClient.from(RSocketConnector.connectWith(transport))));
      IO.println(new TreeSet<>(fresh.repeat().distinct().take(2).collectList().block()));
      var targets =
          transport
              .replicas(Duration.ofSeconds(1))
              .doOnNext(all -> IO.println(all.size()))
              .map(all -> all.subList(0, 2));
      IO.println(
          new TreeSet<>(
              call(LoadbalanceRSocketClient.builder(targets).build())
                  .repeat()
                  .distinct()
                  .take(2)
                  .collectList()
                  .block()));
      three.drain("orders").subscribe();
      IO.println(fresh.repeat(7).distinct().collectList().block());
    }
  }

  private static Node serve(NodeConfig config, String name) {
    Node node = Node.open(config);
    RSocketServer.create(
            SocketAcceptor.forRequestResponse(
                _ -> Mono.just(DefaultPayload.create(name)).delayElement(Duration.ofMillis(10))))
        .bindNow(Nm4jServerTransport.create(node, "orders"));
    return node;
  }

  private static Mono<String> call(RSocketClient client) {
    return client
        .requestResponse(Mono.fromSupplier(() -> DefaultPayload.create("")))
        .map(Payload::getDataUtf8);
  }
}
