package io.nm4j.integration.rdma;

import static io.nm4j.integration.rdma.Guest.PATIENCE;
import static io.nm4j.integration.rdma.Guest.pattern;
import static org.assertj.core.api.Assertions.assertThat;

import io.nm4j.Node;
import io.nm4j.rsocket.Nm4jClientTransport;
import io.nm4j.rsocket.Nm4jServerTransport;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.util.DefaultPayload;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

@Tag("guest")
class SoftRoceRSocketTest {
  private static final List<ByteBuffer> BODIES =
      Flux.just(1, 64, 4096, 20_000, 300_000)
          .map(size -> ByteBuffer.wrap(pattern(size)))
          .collectList()
          .block();

  @Test
  void aFixedAddressMovesToRdmaWhereAllFourInteractionsWork() {
    Sinks.One<Payload> forgotten = Sinks.one();
    try (Node server =
            Node.open(
                Guest.on("rxe0")
                    .with("drivers", "ibverbs, tcp")
                    .with("tcp.port", "7000")
                    .with("peer.timeout", "2m"));
        Node client =
            Node.open(
                Guest.on("rxe1").with("drivers", "ibverbs, tcp").with("peer.timeout", "2m"))) {
      RSocketServer.create(SocketAcceptor.with(new Echo(forgotten)))
          .bindNow(Nm4jServerTransport.create(server, "echo"));
      RSocket socket =
          RSocketConnector.connectWith(
                  Nm4jClientTransport.create(client, "nm4j://127.0.0.1:7000/echo"))
              .block(PATIENCE);
      assertThat(client.gate(server.url()).driver()).isEqualTo("ibverbs");

      socket.fireAndForget(DefaultPayload.create("gone")).block(PATIENCE);
      assertThat(forgotten.asMono().block(PATIENCE).getDataUtf8()).isEqualTo("gone");
      assertBodies(payloads().concatMap(socket::requestResponse));
      assertBodies(socket.requestStream(DefaultPayload.create("")));
      assertBodies(socket.requestChannel(payloads()));
    }
  }

  private static Flux<Payload> payloads() {
    return Flux.fromIterable(BODIES).map(body -> DefaultPayload.create(body.duplicate()));
  }

  private static void assertBodies(Flux<Payload> answers) {
    assertThat(answers.map(Payload::getData).collectList().block(PATIENCE)).isEqualTo(BODIES);
  }

  private record Echo(Sinks.One<Payload> forgotten) implements RSocket {
    @Override
    public Mono<Void> fireAndForget(Payload request) {
      forgotten.tryEmitValue(request).orThrow();
      return Mono.empty();
    }

    @Override
    public Mono<Payload> requestResponse(Payload request) {
      return Mono.just(request);
    }

    @Override
    public Flux<Payload> requestStream(Payload request) {
      return payloads();
    }

    @Override
    public Flux<Payload> requestChannel(Publisher<Payload> requests) {
      return Flux.from(requests);
    }
  }
}
