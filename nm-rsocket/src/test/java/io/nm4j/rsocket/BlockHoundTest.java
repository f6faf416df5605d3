package io.nm4j.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.rsocket.Closeable;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.util.DefaultPayload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Runs in a JVM of its own, so that whatever happens on first use is watched too. */
class BlockHoundTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @Test
  void nothingOfOursBlocksOnReactorsThreads(@TempDir Path directory) throws Exception {
    Path log = directory.resolve("log");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+AllowRedefinitionToAddDeleteMethods",
                "-XX:+EnableDynamicAgentLoading",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Workload.class.getName())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(child.waitFor(110, TimeUnit.SECONDS)).isTrue();
      assertThat(Files.readString(log)).contains("ours blocked 0 times", "planted blocked 1 times");
    } finally {
      child.destroyForcibly();
    }
  }

  static final class Workload {
    private static final Queue<Throwable> FOUND = new ConcurrentLinkedQueue<>();

    public static void main(String[] arguments) throws Exception {
      BlockHound.builder()
          .loadIntegrations()
          .blockingMethodCallback(method -> FOUND.add(new Error(method.toString())))
          .install();
      NodeConfig config = NodeConfig.defaults();
      byUrl(config.with("drivers", "shm, tcp"));
      byUrl(config.with("drivers", "ibverbs").with("ib.device", "soft"));
      byFixedAddress(config.with("drivers", "tcp").with("secret", "s"));
      FOUND.stream().limit(20).forEach(Throwable::printStackTrace);
      System.out.println("ours blocked " + FOUND.size() + " times");

      FOUND.clear();
      try (Node node = Node.open()) {
        node.gate(node.url()).send(1, new byte[1]).subscribe();
        node.receive(1).doOnNext(_ -> LockSupport.parkNanos(1)).blockFirst(PATIENCE);
      }
      System.out.println("planted blocked " + FOUND.size() + " times");
    }

    private static void byUrl(NodeConfig config) {
      try (Node server = Node.open(config);
          Node client = Node.open(config)) {
        exercise(server, client, Nm4jClientTransport.create(client, server.url(), "echo"));
      }
    }

    private static void byFixedAddress(NodeConfig config) throws Exception {
      int port = FreePort.find();
      try (Node server = Node.open(config.with("tcp.port", String.valueOf(port)));
          Node client = Node.open(config)) {
        String address = "nm4j://localhost:" + port + "/echo";
        exercise(server, client, Nm4jClientTransport.create(client, address));
      }
    }

    /** Starts and closes all on Reactor's threads. The delays let the progress threads park. */
    private static void exercise(Node server, Node client, Nm4jClientTransport transport) {
      Closeable bound =
          RSocketServer.create(SocketAcceptor.forRequestChannel(Flux::from))
              .bind(Nm4jServerTransport.create(server, "echo"))
              .subscribeOn(Schedulers.parallel())
              .block(PATIENCE);
      Mono.usingWhen(
              RSocketConnector.connectWith(transport).subscribeOn(Schedulers.parallel()),
              Workload::echoes,
              socket -> Mono.fromRunnable(socket::dispose).then(socket.onClose().onErrorComplete()))
          .then(client.gate(server.url()).send(1, new byte[8]))
          .then(server.receiveOne(1, PATIENCE))
          .publishOn(Schedulers.parallel())
          .doOnNext(
              message -> {
                server.counters();
                bound.dispose();
                message.source().close();
                client.close();
              })
          .then(bound.onClose())
          .then(client.onClose())
          .block(PATIENCE);
    }

    private static Mono<Long> echoes(RSocket socket) {
      return socket
          .requestChannel(
              Flux.just(1, 100_000, 64)
                  .delayElements(Duration.ofMillis(30))
                  .map(size -> DefaultPayload.create(new byte[size])))
          .count();
    }
  }
}
