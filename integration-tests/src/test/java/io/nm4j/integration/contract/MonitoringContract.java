package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.PATIENCE;
import static io.nm4j.integration.contract.Cluster.await;
import static io.nm4j.integration.contract.Cluster.awaitThat;
import static io.nm4j.integration.contract.LogCapture.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeEvent;
import io.nm4j.NodeEvent.Kind;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.core.wire.Contact;
import io.nm4j.integration.contract.Cluster.Pair;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** Events, and the loss of a peer whose engine is unresponsive. */
public interface MonitoringContract extends Contract {
  @Test
  default void aConnectIsAnEventOnBothSidesAndAnOrderlyCloseIsQuiet() {
    try (LogCapture log = new LogCapture()) {
      Pair pair = cluster().unconnectedPair();
      Map<Node, CompletableFuture<List<NodeEvent>>> seen =
          Map.of(
              pair.b(), pair.a().events().collectList().toFuture(),
              pair.a(), pair.b().events().collectList().toFuture());
      await(pair.toB().send(TAG, new byte[1]).then(pair.toB().flush()));
      pair.a().close();
      pair.b().close();

      seen.forEach(
          (peer, events) -> {
            assertThat(await(Mono.fromFuture(events)))
                .singleElement()
                .returns(Kind.CONNECTED, NodeEvent::kind)
                .returns(id(peer), NodeEvent::peer)
                .returns(driver(), NodeEvent::driver)
                .returns(false, event -> event.remoteAddress().isEmpty());
            assertThat(log.lines(peer))
                .noneMatch(line -> line.contains(id(pair.a())) && line.contains(id(pair.b())));
          });
    }
  }

  @Test
  default void aWrongTokenIsRefusedAndLoggedOnBothSides() {
    Node server = cluster().node();
    Contact real = Contact.parse(server.url().encode());
    Contact wrong =
        new Contact(
            real.id(), new byte[Contact.TOKEN_BYTES], Map.of(driver(), real.address(driver())));
    expectRefusal(server, NodeUrl.parse(wrong.encode()), "token");
  }

  @Test
  default void aCallerOverTheGateLimitIsRefusedAndLoggedOnBothSides() {
    Node server = cluster().node("gate.limit=1");
    server.gate(server.url());
    expectRefusal(server, server.url(), "gate.limit");
  }

  @Test
  @Tag("full")
  default void onlyAnUnresponsivePeerIsLost() {
    loseBlockedPeer(cluster().node());
  }

  @Test
  @Tag("full")
  default void onlyAnUnresponsivePeerIsLostIfItHasNoHeartbeat() {
    loseBlockedPeer(cluster().firstReleaseNode());
  }

  private void expectRefusal(Node server, NodeUrl url, String cause) {
    try (LogCapture log = new LogCapture()) {
      Node client = cluster().node();
      Map<Node, CompletableFuture<NodeEvent>> first =
          Map.of(
              server, server.events().next().toFuture(), client, client.events().next().toFuture());
      assertThatThrownBy(() -> await(client.gate(url).send(TAG, new byte[1])))
          .isInstanceOf(PeerLostException.class);

      first.forEach(
          (node, next) -> {
            NodeEvent event = await(Mono.fromFuture(next));
            assertThat(event.kind()).isEqualTo(Kind.REFUSED);
            assertThat(event.reason()).contains(cause);
            assertThat(event.remoteAddress()).isNotEmpty();
            assertThat(log.lines(node))
                .anyMatch(line -> line.contains(cause) && line.contains(event.remoteAddress()));
          });
    }
  }

  private void loseBlockedPeer(Node peer) {
    Duration timeout = cluster().stretched(Duration.ofSeconds(1));
    Node service = cluster().node("heartbeat.timeout=" + timeout.toMillis() + "ms");
    Gate toPeer = service.gate(peer.url());
    await(toPeer.send(TAG, new byte[1]).then(toPeer.flush()));
    CompletableFuture<NodeEvent> lost =
        service.events().filter(event -> event.kind() == Kind.LOST).next().toFuture();

    // Neither this node's own pause nor an idle peer is a loss.
    try (var _ = new BlockedEngine(service)) {
      Cluster.pause(timeout.multipliedBy(8).dividedBy(5));
    }
    Cluster.pause(timeout.multipliedBy(8).dividedBy(5));
    await(toPeer.send(TAG, new byte[1]).then(toPeer.flush()));

    try (LogCapture log = new LogCapture();
        var _ = new BlockedEngine(peer)) {
      assertThatThrownBy(() -> toPeer.onClose().block(PATIENCE))
          .isInstanceOf(PeerLostException.class)
          .hasMessageContaining("heartbeat.timeout");
      NodeEvent event = await(Mono.fromFuture(lost));
      assertThat(event.peer()).isEqualTo(id(peer));
      assertThat(event.remoteAddress()).isNotEmpty();
      awaitThat("the log", () -> log.lines(service).toString().contains("heartbeat.timeout"));
    }
  }
}
