package io.nm4j.integration.tcp;

import static io.nm4j.integration.contract.Cluster.PATIENCE;
import static io.nm4j.integration.tcp.Certificates.config;
import static io.nm4j.integration.tcp.Services.assertEchoes;
import static io.nm4j.integration.tcp.Services.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nm4j.Connection;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.nm4j.NodeEvent;
import io.nm4j.PeerLostException;
import io.nm4j.core.wire.Contact;
import io.nm4j.integration.tcp.Services.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
  private final Services services = new Services();
  private final NodeConfig serving = config(Certificates.of("server"));
  private final NodeConfig calling = config(Certificates.of("client"));

  @TempDir Path directory;

  @AfterEach
  void close() {
    services.close();
  }

  @Test
  void aCaptureHoldsNoPayloadTokenOrServiceName() throws IOException {
    Server server = services.server(serving);
    try (var proxy = new Proxy(0, server.port())) {
      Connection connection =
          assertEchoes(services.node(calling).connect(proxy.address("echo-service")));

      assertThat(connection.principal().orElseThrow().getName()).isEqualTo("CN=server");
      assertThat(connection.remoteAddress().orElseThrow().getAddress().isLoopbackAddress())
          .isTrue();
      String token = new String(Contact.parse(server.node().url().encode()).token(), ISO_8859_1);
      assertThat(proxy.capture())
          .hasSizeGreaterThan(1000)
          .doesNotContain("plain words", "echo-service", token, "NM4J", "DOOR");
    }
  }

  @Test
  void eachBadPeerIsNamedOnBothSidesAndHarmsNoOtherGate() throws IOException {
    Server server = services.server(serving);
    Connection good = assertEchoes(services.node(calling).connect(server.address()));
    Map<NodeConfig, String> callers =
        Map.of(
            config(Certificates.expired()),
            "NotAfter",
            config(Certificates.untrusted()),
            "PKIX",
            calling.with("tls.keystore", ""),
            "Empty client certificate",
            NodeConfig.defaults(),
            "does not use it");

    callers.forEach(
        (caller, reason) -> {
          assertRefused(services.node(caller).connect(server.address()), "TLS");
          await()
              .atMost(PATIENCE)
              .until(() -> server.reasons(NodeEvent.Kind.REFUSED).toString().contains(reason));
        });

    assertRefused(
        services
            .node(NodeConfig.defaults().with("drivers", "tcp"))
            .connect(server.node().url(), "echo-service"),
        "the peer requires it");
    assertEchoes(good);
  }

  @Test
  void eachBadServerIsNamed() throws IOException {
    Node client = services.node(calling);
    assertRefused(
        client.connect(services.server(config(Certificates.expired())).address()), "NotAfter");
    assertRefused(
        client.connect(services.server(config(Certificates.untrusted())).address()), "PKIX");
    assertRefused(
        client.connect(services.server(NodeConfig.defaults()).address()),
        "the peer does not use it");
    Server misnamed = services.server(config(Certificates.forAnotherHost()));
    assertRefused(client.connect(misnamed.address()), "localhost");
    await().atMost(PATIENCE).until(() -> !misnamed.reasons(NodeEvent.Kind.REFUSED).isEmpty());
    assertEchoes(
        services.node(calling.with("tls.name", "elsewhere.test")).connect(misnamed.address()));

    misnamed.node().close();
    assertThatThrownBy(() -> client.connect(misnamed.address()).block(PATIENCE))
        .isInstanceOfSatisfying(PeerLostException.class, e -> assertThat(e.isRefusal()).isFalse());
  }

  @Test
  void aFlippedBitEndsItsLinkByNameAndNoMessageIsChanged() throws IOException {
    Server server = services.server(serving);
    try (var proxy = new Proxy(0, server.port())) {
      Connection connection =
          assertEchoes(services.node(calling).connect(proxy.address("echo-service")));
      proxy.flipsABit.set(true);

      assertEchoes(connection);

      await()
          .atMost(PATIENCE)
          .until(
              () ->
                  server
                      .reasons(NodeEvent.Kind.RAIL_LOST)
                      .toString()
                      .matches(".*TLS: .*Tag mismatch.*"));
    }
  }

  @Test
  void aListenerRefusesByPrincipal() throws IOException {
    Server server = services.server(serving);
    server
        .node()
        .listen("admin", gate -> gate.principal().orElseThrow().getName().equals("CN=server"))
        .subscribe();

    assertThat(
            services.node(serving).connect(server.node().url(), "admin").block(PATIENCE).service())
        .isEqualTo("admin");
    assertThatThrownBy(
            () -> services.node(calling).connect(server.node().url(), "admin").block(PATIENCE))
        .isInstanceOf(ConnectionRefusedException.class)
        .hasMessageContaining("does not admit");
  }

  @Test
  void aRenewedFileServesNewLinksAndABrokenOneIsPassedOver() throws IOException {
    Path file = Files.copy(Certificates.of("server"), directory.resolve("node.p12"));
    Server server = services.server(config(file));
    Connection before = assertEchoes(services.node(calling).connect(server.address()));

    Files.copy(Certificates.of("renewed"), file, REPLACE_EXISTING);
    assertThat(principalOf(server)).isEqualTo("CN=renewed");
    Files.writeString(file, "half written");
    assertThat(principalOf(server)).isEqualTo("CN=renewed");
    assertEchoes(before);
  }

  @Test
  void anSslContextServesAndACallerMayHaveNoCertificate() throws Exception {
    var keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(Certificates.read(Certificates.of("server")), Certificates.PASSWORD.toCharArray());
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(Certificates.read(Certificates.trustStore()));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    Server server =
        services.server(
            NodeConfig.defaults().withSslContext(context).with("tls.client.auth", "Optional"));

    assertEchoes(services.node(calling.with("tls.keystore", "")).connect(server.address()));

    assertThat(server.node().gates().getFirst().principal()).isEmpty();
  }

  @Test
  void rdmaStaysUnusedUnlessItIsExempt() {
    NodeConfig auto = serving.with("drivers", "auto").with("ib.device", "soft");
    assertThat(services.node(auto).unusedDrivers().get("ibverbs")).contains("tls.exempt");
    assertThatThrownBy(() -> Node.open(auto.with("drivers", "ibverbs,tcp")))
        .hasMessageContaining("tls.exempt");
    assertThat(services.node(auto.with("tls.exempt", "ibverbs")).unusedDrivers()).isEmpty();
  }

  @Test
  void aFileThatCannotServeIsNamedWhenTheNodeOpens() throws IOException {
    Path pem = Files.writeString(directory.resolve("key.pem"), "-----BEGIN PRIVATE KEY-----\n");
    NodeConfig auto = serving.with("drivers", "auto");
    Map.of(
            auto.with("tls.password", "wrong"),
            "does not open with tls.password",
            auto.with("tls.keystore", pem.toString()),
            "openssl pkcs12",
            auto.with("tls.truststore", "absent.p12"),
            "absent.p12",
            auto.with("tls.keystore", Certificates.trustStore().toString()),
            "no private key")
        .forEach(
            (config, words) ->
                assertThatThrownBy(() -> Node.open(config))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining(words));
  }

  private String principalOf(Server server) {
    return assertEchoes(services.node(calling).connect(server.address()))
        .principal()
        .orElseThrow()
        .getName();
  }
}
