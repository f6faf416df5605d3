package io.nm4j.rsocket;

import io.netty.util.ResourceLeakDetector;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.rsocket.Closeable;
import io.rsocket.test.TransportTest;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** RSocket's own transport tests, between two nodes that have one driver. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
abstract class TransportKit implements TransportTest {
  /** Three times as quick in this kit, whose twelve spinning threads give way to one that wakes. */
  static final NodeConfig NO_SPIN = NodeConfig.defaults().with("spin", "0 us");

  private final String driver;
  private final NodeConfig config;
  private Node server;
  private Node client;
  private TransportPair<String, Closeable> pair;

  TransportKit(String driver, NodeConfig config) {
    this.driver = driver;
    this.config = config.with("drivers", driver);
  }

  boolean usesFixedAddress() {
    return false;
  }

  @BeforeEach
  void connect() {
    Assertions.assertThat(ResourceLeakDetector.getLevel())
        .isEqualTo(ResourceLeakDetector.Level.ADVANCED);
    int port = FreePort.find();
    server = Node.open(usesFixedAddress() ? config.with("tcp.port", "" + port) : config);
    client = Node.open(config);
    pair =
        new TransportPair<>(
            () -> "kit",
            (service, _, allocator) ->
                (usesFixedAddress()
                        ? Nm4jClientTransport.create(
                            client, "nm4j://localhost:" + port + "/" + service)
                        : Nm4jClientTransport.create(client, server.url(), service))
                    .with(TransportOptions.defaults().allocator(allocator)),
            (service, allocator) ->
                Nm4jServerTransport.create(server, service)
                    .with(TransportOptions.defaults().allocator(allocator)));
    Assertions.assertThat(client.gate(server.url()).driver()).isEqualTo(driver);
  }

  @AfterEach
  @Override
  public void close() {
    try (Node _ = server;
        Node _ = client) {
      TransportTest.super.close();
    }
  }

  @Override
  public Duration getTimeout() {
    // On two cores the kit's own spinning leaves the nodes a fourteenth of the time.
    return Duration.ofMinutes(4);
  }

  @Override
  public TransportPair<String, Closeable> getTransportPair() {
    return pair;
  }
}
