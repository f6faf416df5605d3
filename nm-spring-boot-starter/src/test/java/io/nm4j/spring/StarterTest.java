package io.nm4j.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeUrl;
import io.nm4j.micrometer.NodeMetrics;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleRegistry;
import org.springframework.boot.ssl.jks.JksSslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreDetails;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.messaging.rsocket.RSocketRequester;
import org.springframework.stereotype.Controller;
import tools.jackson.databind.json.JsonMapper;

class StarterTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @TempDir Path directory;

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Application {}

  @Controller
  static class Handlers {
    final CountDownLatch entered = new CountDownLatch(1);
    final CountDownLatch mayAnswer = new CountDownLatch(1);

    @MessageMapping("wait")
    String block(String text) throws InterruptedException {
      entered.countDown();
      mayAnswer.await();
      return text;
    }
  }

  @Test
  void yamlGivesAServerWithTlsThatFinishesItsCallsOnShutdown() throws Exception {
    String common =
"""
spring.ssl.bundle.jks.pods:
  keystore: {location: "file:%1$s", password: changeit}
  truststore: {location: "file:%1$s", password: changeit}
nm4j:
  drivers: [tcp, shm]
  tls.bundle: pods
"""
            .formatted(keyStore("node.p12"));
    int port;
    try (var probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probe.getLocalPort();
    }
    try (var server =
            start(
                common
                    + "  tcp.port: %d\n  secret: a, b\n  rsocket.server: {service: orders, blocking: true}"
                        .formatted(port),
                Handlers.class);
        var client =
            start(
                common
                    + "  rsocket.clients.orders: {address: 'nm4j://localhost:%d/orders', secret: 'a, b'}"
                        .formatted(port))) {
      Handlers handlers = server.getBean(Handlers.class);
      Node node = server.getBean(Node.class);
      var answer =
          client
              .getBean("orders", RSocketRequester.class)
              .route("wait")
              .data("tea")
              .retrieveMono(String.class)
              .toFuture();
      await().atMost(PATIENCE).until(() -> handlers.entered.getCount() == 0);

      assertThat(node.gates().getFirst().principal().orElseThrow().getName())
          .isEqualTo("CN=localhost");
      assertThat(
              server
                  .getBean("nm4jHealthIndicator", HealthIndicator.class)
                  .health()
                  .getStatus()
                  .getCode())
          .isEqualTo("UP");
      var meters = new SimpleMeterRegistry();
      server.getBean(NodeMetrics.class).bindTo(meters);
      assertThat(meters.get("nm4j.messages.received").functionCounter().count()).isPositive();

      var closed = CompletableFuture.runAsync(server::close);
      await().atMost(PATIENCE).until(() -> node.counters().get("connections.refused") > 0);
      assertThat(closed).isNotDone();
      handlers.mayAnswer.countDown();
      assertThat(answer).succeedsWithin(PATIENCE).isEqualTo("tea");
      assertThat(closed).succeedsWithin(Duration.ofSeconds(15));
    }
  }

  @Test
  @Tag("full")
  void aRenewedBundleServesTheNextCaller() throws Exception {
    Path renewed = keyStore("renewed.p12");
    String yaml =
"""
spring.ssl.bundle.jks.pods.keystore: {location: "file:%s", password: changeit}
nm4j: {drivers: tcp, tls.bundle: pods}
"""
            .formatted(keyStore("first.p12"));
    NodeConfig trustsTheRenewed =
        NodeConfig.defaults()
            .with("tls.truststore", renewed.toString())
            .with("tls.password", "changeit");
    try (var server = start(yaml);
        Node early = Node.open(trustsTheRenewed);
        Node late = Node.open(trustsTheRenewed)) {
      NodeUrl url = server.getBean(Node.class).url();
      assertThatThrownBy(() -> early.gate(url).send(1, new byte[1]).block(PATIENCE))
          .hasMessageContaining("TLS");

      var keys = JksSslStoreDetails.forLocation("file:" + renewed).withPassword("changeit");
      server
          .getBean(SslBundleRegistry.class)
          .updateBundle("pods", SslBundle.of(new JksSslStoreBundle(keys, null)));

      late.gate(url).send(1, new byte[] {7}).block(PATIENCE);
      assertThat(server.getBean(Node.class).receiveOne(1).block(PATIENCE).bytes())
          .containsExactly(7);
    }
  }

  @Test
  @Tag("full")
  void aBadPropertyStopsTheApplicationByName() {
    assertThatThrownBy(() -> start("nm4j.peer-timeout: soon"))
        .hasStackTraceContaining("bad value \"soon\" for peer-timeout");
    assertThatThrownBy(() -> start("nm4j.rsocket.clients.orders.secret: s"))
        .hasStackTraceContaining("orders.address is not set");
  }

  @Test
  void theMetadataHasEverySettingOfANode() throws IOException {
    var metadata =
        JsonMapper.shared()
            .readTree(Path.of("src/main/resources/META-INF/spring-configuration-metadata.json"));
    List<String> settings =
        Pattern.compile("(?m)^\\| `(?!join|world|eth0)([a-z.]+)` \\|")
            .matcher(Files.readString(Path.of("../docs/running/settings.md")))
            .results()
            .map(row -> "nm4j." + row.group(1))
            .toList();
    assertThat(metadata.findValuesAsString("name")).hasSizeGreaterThan(30).containsAll(settings);
  }

  private ConfigurableApplicationContext start(String yaml, Class<?>... beans) throws IOException {
    Path file = Files.writeString(Files.createTempFile(directory, "application", ".yml"), yaml);
    return new SpringApplicationBuilder(Application.class)
        .sources(beans)
        .web(WebApplicationType.NONE)
        .run(
            "--spring.config.location=file:" + file,
            "--spring.main.banner-mode=off",
            "--spring.grpc.server.enabled=false");
  }

  private Path keyStore(String name) throws Exception {
    Path file = directory.resolve(name);
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    assertThat(
            new ProcessBuilder(
                    keytool,
                    "-genkeypair",
                    "-keyalg",
                    "EC",
                    "-dname",
                    "CN=localhost",
                    "-storepass",
                    "changeit",
                    "-keystore",
                    file.toString())
                .start()
                .waitFor())
        .isZero();
    return file;
  }
}
