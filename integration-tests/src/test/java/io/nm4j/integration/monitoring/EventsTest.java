package io.nm4j.integration.monitoring;

import static io.nm4j.integration.contract.Cluster.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Gate;
import io.nm4j.Node;
import io.nm4j.NodeEvent;
import io.nm4j.NodeEvent.Kind;
import io.nm4j.NodeUrl;
import io.nm4j.PeerLostException;
import io.nm4j.core.wire.Contact;
import io.nm4j.integration.contract.Cluster;
import io.nm4j.integration.contract.LogCapture;
import io.nm4j.integration.contract.PeerJvm;
import io.nm4j.integration.contract.Ports;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import reactor.core.publisher.Mono;

class EventsTest {
  private final Cluster cluster = new Cluster(_ -> Map.of("drivers", "tcp"), 1);
  private final LogCapture log = new LogCapture();

  @AfterEach
  void close() {
    cluster.close();
    log.close();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aKilledPeerIsLostAndItsProcessIsNamed() {
    Node node = cluster.node("drivers=shm");
    PeerJvm peer = cluster.peer("drivers=shm");
    Mono<NodeEvent> lost = next(node, Kind.LOST);
    Gate gate = node.gate(peer.url());
    await(gate.send(1, new byte[1]).then(gate.flush()));
    peer.kill();
    assertThat(await(lost).remoteAddress()).isEqualTo("process " + peer.handle().pid());
    assertThat(log.lines(node)).anyMatch(line -> line.contains("lost: node "));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aBetterDriverThatFailsIsAFallbackAndOneThatThePeerLacksIsNot() {
    Node node = cluster.node("drivers=shm,tcp");
    Mono<NodeEvent> fallback = next(node, Kind.FALLBACK);
    await(node.gate(cluster.node().url()).send(1, new byte[1]));
    assertThat(node.counters()).containsEntry("events.fallback", 0L);

    Node closed = cluster.node("drivers=shm");
    closed.close();
    Contact peer = Contact.parse(cluster.node().url().encode());
    byte[] deadSocket = Contact.parse(closed.url().encode()).address("shm");
    Map<String, byte[]> addresses = Map.of("shm", deadSocket, "tcp", peer.address("tcp"));
    NodeUrl url = NodeUrl.parse(new Contact(peer.id(), peer.token(), addresses).encode());
    await(node.gate(url).send(1, new byte[1]));

    NodeEvent event = await(fallback);
    assertThat(event.driver()).isEqualTo("tcp");
    assertThat(event.reason()).startsWith("shm: ").contains("nothing listens");
    assertThat(log.lines(node)).anyMatch(line -> line.contains("fallback: node "));
  }

  @Test
  void aWrongSecretIsRefusedOnBothSidesAndNeverLogged() throws Exception {
    int port = Ports.free();
    Node server = cluster.node("tcp.port=" + port, "secret=the-right-one");
    Node client = cluster.node("secret=the-wrong-one");
    Mono<NodeEvent> atServer = next(server, Kind.REFUSED);
    Mono<NodeEvent> atClient = next(client, Kind.REFUSED);
    assertThatThrownBy(() -> await(client.connect("nm4j://127.0.0.1:" + port + "/s")))
        .isInstanceOf(PeerLostException.class);

    assertThat(await(atServer).remoteAddress()).startsWith("127.0.0.1:");
    assertThat(await(atClient).remoteAddress()).contains("127.0.0.1:" + port);
    for (Node node : new Node[] {server, client}) {
      assertThat(log.lines(node).toString()).contains("secret").doesNotContain("-one");
    }
  }

  private static Mono<NodeEvent> next(Node node, Kind kind) {
    CompletableFuture<NodeEvent> event =
        node.events().filter(each -> each.kind() == kind).next().toFuture();
    return Mono.fromFuture(event);
  }
}
