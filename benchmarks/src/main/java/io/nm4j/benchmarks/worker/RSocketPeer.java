package io.nm4j.benchmarks.worker;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.nm4j.Node;
import io.nm4j.NodeUrl;
import io.nm4j.rsocket.Nm4jClientTransport;
import io.nm4j.rsocket.Nm4jServerTransport;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.frame.decoder.PayloadDecoder;
import io.rsocket.transport.ClientTransport;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.transport.netty.server.TcpServerTransport;
import io.rsocket.util.ByteBufPayload;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One RSocket program, with zero-copy payloads, on Reactor Netty's TCP or on nm4j. */
final class RSocketPeer implements BenchmarkPeer, Endpoint {
  private static final String SERVICE = "bench";
  private static final String LOOPBACK = "127.0.0.1";

  private final boolean leads;
  private final boolean latency;
  private final @Nullable Node node;
  private final String address;
  private @Nullable RSocket server;

  RSocketPeer(boolean leads, boolean onNm4j, boolean latency) {
    this.leads = leads;
    this.latency = latency;
    node = onNm4j ? Nodes.open("shm") : null;
    address = leads ? "" : serve(node);
  }

  private static String serve(@Nullable Node node) {
    RSocketServer server =
        RSocketServer.create(SocketAcceptor.with(new Responder()))
            .payloadDecoder(PayloadDecoder.ZERO_COPY);
    if (node == null) {
      return Integer.toString(
          server.bindNow(TcpServerTransport.create(LOOPBACK, 0)).address().getPort());
    }
    server.bindNow(Nm4jServerTransport.create(node, SERVICE));
    return node.url().encode();
  }

  @Override
  public String address() {
    return address;
  }

  @Override
  public void connect(String address) {
    if (!leads) {
      return;
    }
    ClientTransport transport =
        node == null
            ? TcpClientTransport.create(LOOPBACK, Integer.parseInt(address))
            : Nm4jClientTransport.create(node, NodeUrl.parse(address), SERVICE);
    server =
        RSocketConnector.create()
            .payloadDecoder(PayloadDecoder.ZERO_COPY)
            .connect(transport)
            .block();
    if (node != null) {
      node.gates().forEach(gate -> Nodes.require(gate, "shm"));
    }
  }

  @Override
  public double runRound(int size, int count) {
    RSocket peer = server;
    if (peer == null) {
      return 0;
    }
    ByteBuf data = constant(size);
    Flux<Payload> answers =
        latency
            ? Mono.defer(() -> peer.requestResponse(payload(data))).repeat(count - 1)
            : peer.requestStream(payload(Unpooled.copyInt(size, count)));
    long start = System.nanoTime();
    long answered = Objects.requireNonNull(answers.doOnNext(Payload::release).count().block());
    long nanos = System.nanoTime() - start;
    if (answered != count) {
      throw new IllegalStateException(answered + " of " + count + " payloads arrived");
    }
    return (double) nanos / count;
  }

  @Override
  public void check(int size) {
    var random = new SplittableRandom(size);
    for (int i = 0; server != null && i < 256; i++) {
      byte[] sent = new byte[size];
      random.nextBytes(sent);
      Payload echo =
          Objects.requireNonNull(server.requestResponse(ByteBufPayload.create(sent)).block());
      if (!Arrays.equals(sent, ByteBufUtil.getBytes(echo.data()))) {
        throw new IllegalStateException("payload " + i + " did not return as it was sent");
      }
      echo.release();
    }
  }

  private static ByteBuf constant(int size) {
    return Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(size)));
  }

  private static Payload payload(ByteBuf data) {
    return ByteBufPayload.create(data.slice());
  }

  private static final class Responder implements RSocket {
    @Override
    public Mono<Payload> requestResponse(Payload request) {
      return Mono.just(request);
    }

    @Override
    public Flux<Payload> requestStream(Payload request) {
      ByteBuf data = constant(request.data().readInt());
      int count = request.data().readInt();
      request.release();
      return Flux.range(0, count).map(_ -> payload(data));
    }
  }
}
