package io.nm4j.integration.disni;

import static io.nm4j.integration.disni.Fixture.LIMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.ibm.disni.RdmaActiveEndpointGroup;
import io.nm4j.disni.ReactiveEndpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.test.StepVerifier;

@Tag("guest")
class ReactiveEndpointTest {
  private static final int DEPTH = 4;

  @AutoClose private final Fixture fixture = new Fixture();

  @Test
  void anEchoKeepsOrderAndEndsWithTheConnection() throws Exception {
    var link = Fixture.link(group(5000), group(5000));
    List<byte[]> messages = messages(100, 5000);
    CompletableFuture<Void> echo =
        link.server().receive().concatMap(link.server()::send).then().toFuture();
    Future<List<byte[]>> replies = link.client().receive().take(100).collectList().toFuture();

    Flux.fromIterable(messages).flatMap(link.client()::send, 32).blockLast(LIMIT);

    assertThat(Fixture.result(replies)).containsExactlyElementsOf(messages);
    // The last reply may be here before the server has its acknowledgement.
    Fixture.result(link.server().send(new byte[0]).toFuture());
    link.client().close();
    Fixture.result(echo);
    StepVerifier.create(link.server().send(new byte[1]))
        .expectErrorMessage("cannot send: the connection is closed")
        .verify(LIMIT);
  }

  @Test
  void aReceiverWithoutDemandHoldsTheSenderBack() throws Exception {
    var link = Fixture.link(group(64), group(64));
    List<byte[]> messages = messages(5 * DEPTH, 64);
    AtomicInteger sent = new AtomicInteger();
    Future<Void> sending =
        Flux.fromIterable(messages)
            .flatMap(message -> link.client().send(message).doOnSuccess(_ -> sent.addAndGet(1)))
            .then()
            .toFuture();

    await().atMost(LIMIT).until(() -> sent.get() >= DEPTH);
    long refusals = Counters.of("rxe1", "rcvd_rnr_err");
    await().atMost(LIMIT).until(() -> Counters.of("rxe1", "rcvd_rnr_err") > refusals + 10);
    assertThat(sent).hasValue(DEPTH);

    assertThat(link.server().receive().take(4 * DEPTH).collectList().block(LIMIT))
        .containsExactlyElementsOf(messages.subList(0, 4 * DEPTH));
    Fixture.result(sending);
    link.client().close();
    assertThat(link.server().receive().collectList().block(LIMIT))
        .containsExactlyElementsOf(messages.subList(4 * DEPTH, 5 * DEPTH));
  }

  @Test
  void aMessageTooLongForThePeerFailsTheSendAndEndsBothStreams() throws Exception {
    var link = Fixture.link(group(64), group(8));

    StepVerifier.create(link.client().send(new byte[9]))
        .expectError(IOException.class)
        .verify(LIMIT);
    StepVerifier.create(link.server().receive()).expectError(IOException.class).verify(LIMIT);
    Fixture.result(link.client().receive().onErrorComplete().then().toFuture());
  }

  @Test
  void aFailedConnectFailsWhatWaitedForIt() throws Exception {
    for (String host : List.of("192.0.2.1", "203.0.113.1")) {
      ReactiveEndpoint endpoint = group(8).createEndpoint();
      Future<?> send = endpoint.send(new byte[1]).toFuture();
      Future<?> receive = endpoint.receive().next().toFuture();

      assertThatThrownBy(() -> endpoint.connect(new InetSocketAddress(host, 9), 2_000))
          .hasMessageContaining(host);
      assertThatThrownBy(() -> Fixture.result(send)).hasMessageContaining(host);
      assertThatThrownBy(() -> Fixture.result(receive)).hasMessageContaining(host);
      endpoint.close();
    }
  }

  private RdmaActiveEndpointGroup<ReactiveEndpoint> group(int maxMessageBytes) throws IOException {
    var group =
        fixture.own(new RdmaActiveEndpointGroup<ReactiveEndpoint>(1000, false, DEPTH, 1, 64));
    group.init(
        (id, serverSide) -> new ReactiveEndpoint(group, id, serverSide, DEPTH, maxMessageBytes));
    return group;
  }

  /** The first is empty and the second is as long as can be. */
  private static List<byte[]> messages(int count, int longest) {
    Random random = new Random(count);
    return IntStream.range(0, count)
        .mapToObj(
            i -> {
              byte[] message = new byte[i < 2 ? i * longest : random.nextInt(longest)];
              random.nextBytes(message);
              return message;
            })
        .toList();
  }
}
