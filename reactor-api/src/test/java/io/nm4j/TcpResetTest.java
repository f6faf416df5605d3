package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.wire.Contact;
import io.nm4j.tcp.TcpDriver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** A gate whose TCP connections pass through a proxy that resets them. */
class TcpResetTest {
  private static final int MESSAGES = 600;
  private static final int RESETS = 5;

  private final NodeConfig config = NodeConfig.defaults().with("drivers", "tcp");

  /** It waits longer than a test does, so a loss that it reports is not a timeout. */
  private final Node client =
      Node.open(config.with("peer.timeout", 2 * PATIENCE.toSeconds() + "s"));

  private final Node server = Node.open(config.with("peer.timeout", "4s"));
  private final List<NodeEvent.Kind> events = new CopyOnWriteArrayList<>();
  private Wiretap proxy;
  private Gate toServer;
  private Gate toClient;

  @BeforeEach
  void connect() throws IOException {
    Contact contact = Contact.parse(server.url().encode());
    proxy =
        new Wiretap(
            ByteBuffer.wrap(contact.address("tcp")).order(ByteOrder.LITTLE_ENDIAN).getChar(5));
    byte[] address =
        TcpDriver.addressOf(new InetSocketAddress(InetAddress.getLoopbackAddress(), proxy.port()));
    client.events().subscribe(event -> events.add(event.kind()));
    toServer =
        client.gate(
            NodeUrl.parse(
                new Contact(contact.id(), contact.token(), Map.of("tcp", address)).encode()));
    toServer.send(0, new byte[0]).block(PATIENCE);
    toClient = server.receiveOne(0).block(PATIENCE).source();
  }

  @AfterEach
  void close() throws IOException {
    try (server;
        client) {
      toServer.close();
    } finally {
      proxy.close();
    }
  }

  @Test
  void streamsInBothDirectionsArriveOnceAndInOrder() throws IOException {
    for (int round = 1; round <= RESETS; round++) {
      AtomicInteger arrived = new AtomicInteger();
      var up = stream(toServer, toClient, arrived);
      var down = stream(toClient, toServer, arrived);
      int beforeReset = 100 * round;
      while (arrived.get() < beforeReset && !up.isDone()) {
        LockSupport.parkNanos(50_000);
      }
      proxy.reset();

      assertThat(CompletableFuture.allOf(up, down)).succeedsWithin(PATIENCE);
      long restored = round;
      eventually(() -> client.counters().getOrDefault("events.rail.restored", 0L) == restored);
    }

    assertThat(events).contains(NodeEvent.Kind.RAIL_LOST).doesNotContain(NodeEvent.Kind.LOST);
    assertThat(toServer.rails()).extracting(Rail::state).containsExactly(Rail.State.ACTIVE);
  }

  @Test
  void aPeerThatRefusesTheNewLinkIsLostAtOnce() throws IOException {
    proxy.stopListening();
    proxy.reset();

    assertThatThrownBy(() -> toServer.onClose().block(PATIENCE))
        .isInstanceOf(PeerLostException.class);
    assertThatThrownBy(() -> toClient.onClose().block(PATIENCE))
        .isInstanceOf(PeerLostException.class);
  }

  private static CompletableFuture<Void> stream(Gate from, Gate to, AtomicInteger arrived) {
    Flux<?> received =
        to.receive(1)
            .take(MESSAGES)
            .index(
                (index, message) -> {
                  assertThat(message.bytes()).isEqualTo(message(index.intValue()));
                  return arrived.incrementAndGet();
                });
    return Flux.merge(received, from.send(1, Flux.range(0, MESSAGES).map(TcpResetTest::message)))
        .then()
        .toFuture();
  }

  private static byte[] message(int number) {
    return bytes(number % 25 == 0 ? 200_000 : number * 7 % 3000, number);
  }
}
