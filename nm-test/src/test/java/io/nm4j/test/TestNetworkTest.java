package io.nm4j.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.Connection;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeHealth;
import io.nm4j.PeerLostException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

class TestNetworkTest {
  private static final byte[] HELLO = {1, 2, 3};

  private final TestNetwork network = TestNetwork.withSeed(1);
  private final Node server = echo(network);
  private final Node client = network.node();

  @AfterEach
  void close() {
    network.close();
  }

  @Test
  void aShortCutDelaysAndALongOneEndsAConnection() {
    Connection connection = network.await(client.connect(server.url(), "echo"));
    network.cut(client, server);
    var answer = call(connection).toFuture();
    network.advance(Duration.ofSeconds(2));
    assertThat(answer).isNotDone();
    network.heal(client, server);
    network.awaitUntil(answer::isDone);
    assertThat(answer.join()).isEqualTo(HELLO);

    network.cut(client, server);
    Duration before = network.elapsed();
    assertThatThrownBy(() -> network.await(call(connection))).isInstanceOf(PeerLostException.class);
    assertThat(network.elapsed().minus(before))
        .isBetween(Duration.ofSeconds(5), Duration.ofSeconds(15));
  }

  @Test
  void aPauseIsNoDeathAndAKillIs() {
    Connection connection = network.await(client.connect(server.url(), "echo"));
    network.pause(server);
    var answer = call(connection).toFuture();
    network.advance(Duration.ofMinutes(1));
    assertThat(answer).isNotDone();
    network.resume(server);
    network.awaitUntil(answer::isDone);
    assertThat(answer.join()).isEqualTo(HELLO);

    network.kill(server);
    assertThatThrownBy(() -> network.await(connection.onClose()))
        .isInstanceOf(PeerLostException.class);
  }

  @Test
  void aRetryInVirtualTimeFindsARestartedServer() {
    network.kill(server);
    var current = new AtomicReference<>(server);
    network.scheduler().schedule(() -> current.set(echo(network)), 1, TimeUnit.MINUTES);

    Mono<byte[]> answer =
        Mono.defer(() -> client.connect(current.get().url(), "echo"))
            .flatMap(TestNetworkTest::call)
            .retryWhen(Retry.fixedDelay(20, Duration.ofSeconds(1)).scheduler(network.scheduler()));

    assertThat(network.await(answer)).isEqualTo(HELLO);
    assertThat(network.elapsed()).isGreaterThan(Duration.ofMinutes(1));
  }

  @Test
  void aSeedDecidesTheRun() {
    assertThat(run(7)).isEqualTo(run(7)).isNotEqualTo(run(8));
  }

  @Test
  void whatWouldHangFailsOrReturns() {
    assertThatThrownBy(() -> client.receiveOne(1).block())
        .hasMessageContaining("TestNetwork.await");
    assertThatThrownBy(() -> network.await(client.receiveOne(1)))
        .hasMessageContaining("still waiting after");
    client.close();
    network.await(client.onClose());
    assertThat(client.health().state()).isEqualTo(NodeHealth.State.CLOSED);
  }

  private static String run(long seed) {
    try (TestNetwork other = TestNetwork.withSeed(seed)) {
      Node caller = other.node();
      other.await(caller.connect(echo(other).url(), "echo").flatMap(TestNetworkTest::call));
      return caller.url().encode() + other.elapsed();
    }
  }

  private static Node echo(TestNetwork network) {
    Node node = network.node();
    node.listen("echo")
        .flatMap(c -> c.send(c.inbound().map(Message::bytes)).onErrorComplete())
        .onErrorComplete()
        .subscribe();
    return node;
  }

  private static Mono<byte[]> call(Connection connection) {
    return connection.send(HELLO).then(connection.receiveOne()).map(Message::bytes);
  }
}
