package io.nm4j.rsocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.netty.buffer.Unpooled;
import io.nm4j.ConnectionRefusedException;
import io.nm4j.Message;
import io.nm4j.Node;
import io.nm4j.NodeConfig;
import io.rsocket.Closeable;
import io.rsocket.DuplexConnection;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.core.Resume;
import io.rsocket.exceptions.RejectedSetupException;
import io.rsocket.frame.KeepAliveFrameCodec;
import io.rsocket.frame.PayloadFrameCodec;
import io.rsocket.util.DefaultPayload;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

class RSocketTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final TransportOptions SMALL = TransportOptions.defaults().maxQueuedBytes(4 << 20);

  private final int port = FreePort.find();
  private final Node server = Node.open(NodeConfig.defaults().with("tcp.port", "" + port));
  private final Node client = Node.open();
  private final Nm4jServerTransport listening = Nm4jServerTransport.create(server, "test");
  private final Nm4jClientTransport calling =
      Nm4jClientTransport.create(client, server.url(), "test");

  @AfterEach
  void close() {
    try (server) {
      client.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"200000, 64, 0", "400, 100000, 0", "2000, 10000, 256"})
  void aReadySourceAskedForEverythingStaysWithinTheQueue(int count, int size, int fragment) {
    RSocketServer.create(SocketAcceptor.forRequestStream(_ -> numbered(count, size)))
        .fragment(fragment == 0 ? 0xffffff : fragment)
        .bindNow(listening.with(SMALL));
    assertNumbered(connect().requestStream(payload(0, 4)), count);
  }

  @ParameterizedTest
  @CsvSource({"50000, 8", "400, 100000"})
  void aBurstFromAHotSourceArrivesWhole(int count, int size) {
    Sinks.Many<Payload> ticks = Sinks.many().multicast().directBestEffort();
    serve(SocketAcceptor.forRequestStream(_ -> ticks.asFlux()));
    Flux<Payload> stream = connect().requestStream(payload(0, 4));
    var checked = CompletableFuture.runAsync(() -> assertNumbered(stream, count));
    await().atMost(PATIENCE).until(() -> ticks.currentSubscriberCount() == 1);

    for (int i = 0; i < count; i++) {
      ticks.tryEmitNext(payload(i, size)).orThrow();
    }
    ticks.tryEmitComplete().orThrow();

    assertThat(checked).succeedsWithin(PATIENCE);
  }

  @Test
  void aReadySourceOnAThreadThatCannotWaitStaysWithinTheQueue() {
    serve(
        SocketAcceptor.forRequestStream(
            _ -> numbered(400, 20_000).subscribeOn(Schedulers.parallel())));
    assertNumbered(connect().requestStream(payload(0, 4)), 400);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReaderThatComesAfterTheCloseIsToldOfIt(boolean fixedAddress) {
    serve(SocketAcceptor.forRequestResponse(Mono::just));
    DuplexConnection out =
        (fixedAddress ? atFixedAddress(client) : calling).connect().block(PATIENCE);
    out.dispose();
    out.onClose().block(PATIENCE);

    assertThatThrownBy(() -> out.receive().blockLast(PATIENCE))
        .hasCauseInstanceOf(ClosedChannelException.class);
  }

  @Test
  void handlersOnASchedulerMayBlockAndRunAtOnce() {
    CountDownLatch both = new CountDownLatch(2);
    RSocketServer.create(
            SocketAcceptor.forRequestResponse(
                request ->
                    Mono.fromCallable(
                        () -> {
                          both.countDown();
                          both.await();
                          return request;
                        })))
        .interceptors(
            registry -> registry.forResponder(HandlerScheduler.on(Schedulers.boundedElastic())))
        .bindNow(listening);
    RSocket socket = connect();
    assertNumbered(
        Flux.range(0, 2).flatMapSequential(i -> socket.requestResponse(payload(i, 4))), 2);
  }

  @Test
  void newRequestsMoveFromADrainingServerWhileOldStreamsFinishThere() {
    Sinks.Many<Payload> slow = Sinks.many().unicast().onBackpressureBuffer();
    try (Node node = server) {
      Closeable first =
          RSocketServer.create(SocketAcceptor.forRequestStream(_ -> slow.asFlux()))
              .bindNow(Nm4jServerTransport.create(node, "test"));
      RSocket socket = RSocketConnector.connectWith(atFixedAddress(client)).block(PATIENCE);
      var old =
          socket.requestStream(payload(0, 4)).map(RSocketTest::number).collectList().toFuture();
      await().atMost(PATIENCE).until(() -> slow.currentSubscriberCount() == 1);

      var drained = node.drain("test").toFuture();
      await().atMost(PATIENCE).until(() -> node.counters().get("connections.refused") > 0);
      var moved =
          socket.requestStream(payload(0, 4)).map(RSocketTest::number).collectList().toFuture();
      // The new server answers with what it gets from a request of its own, which the client
      // rejects.
      RSocketServer.create(
              (_, caller) ->
                  SocketAcceptor.forRequestStream(
                          _ ->
                              caller
                                  .requestResponse(payload(0, 4))
                                  .onErrorReturn(payload(2, 4))
                                  .flux())
                      .accept(null, caller))
          .bindNow(Nm4jServerTransport.create(node, "test"));

      assertThat(moved).succeedsWithin(PATIENCE).isEqualTo(List.of(2));
      assertThat(drained).isNotDone();
      slow.tryEmitNext(payload(1, 4)).orThrow();
      slow.tryEmitComplete().orThrow();
      assertThat(old).succeedsWithin(PATIENCE).isEqualTo(List.of(1));
      assertThat(drained).succeedsWithin(PATIENCE);
      first.onClose().block(PATIENCE);
      assertThat(socket.isDisposed()).isFalse();
    }
  }

  @Test
  void bothDirectionsOfAChannelArePaced() {
    serve(
        SocketAcceptor.forRequestChannel(
            in -> Flux.from(in).count().flatMapMany(n -> numbered(n.intValue(), 64))));
    assertNumbered(connect().requestChannel(numbered(100_000, 64)), 100_000);
  }

  @Test
  void anEndlessSourceLetsOtherRequestsAndItsCancelThrough() {
    AtomicInteger cancels = new AtomicInteger();
    serve(
        SocketAcceptor.forRequestStream(
            _ -> numbered(Integer.MAX_VALUE, 64).doOnCancel(cancels::incrementAndGet)));
    RSocket socket = connect();
    Flux.range(0, 4)
        .flatMap(_ -> socket.requestStream(payload(0, 4)).take(20_000, false))
        .blockLast(PATIENCE);
    await().atMost(PATIENCE).until(() -> cancels.get() == 4);
  }

  @Test
  void aSourceIsAskedForExactlyWhatThePeerWants() {
    AtomicLong asked = new AtomicLong();
    serve(
        SocketAcceptor.forRequestStream(_ -> numbered(1_000_000, 8).doOnRequest(asked::addAndGet)));
    assertNumbered(connect().requestStream(payload(0, 4)).take(12_345), 12_345);
    assertThat(asked).hasValue(12_345);
  }

  @Test
  void anOverflowEndsTheConnectionByNameAndTheServerKeepsServing() {
    RSocketServer.create(SocketAcceptor.forRequestStream(count -> numbered(number(count), 1000)))
        .bindNow(listening.with(SMALL.pacing(false)));
    assertThatThrownBy(() -> connect().requestStream(payload(10_000, 4)).blockLast(PATIENCE))
        .hasMessageContaining("maxQueuedBytes is 4194304");
    assertNumbered(connect().requestStream(payload(100, 4)), 100);
  }

  @Test
  void streamZeroPassesTheFramesThatWait() {
    CompletableFuture<DuplexConnection> accepted = new CompletableFuture<>();
    listening.start(c -> Mono.fromRunnable(() -> accepted.complete(c))).block(PATIENCE);
    DuplexConnection out = calling.connect().block(PATIENCE);
    for (int i = 0; i < 3000; i++) {
      out.sendFrame(
          1, PayloadFrameCodec.encodeNextReleasingPayload(out.alloc(), 1, payload(i, 1000)));
    }
    out.sendFrame(0, KeepAliveFrameCodec.encode(out.alloc(), false, 0, Unpooled.EMPTY_BUFFER));
    List<Integer> streams =
        accepted
            .join()
            .receive()
            .map(frame -> frame.getInt(0))
            .take(3001)
            .collectList()
            .block(PATIENCE);
    assertThat(streams.indexOf(0)).isBetween(0, 1500);
  }

  @Test
  void receiveFailsWithClosedChannelWhenThePeerCloses() {
    listening.start(c -> Mono.fromRunnable(c::dispose)).block(PATIENCE);
    DuplexConnection out = calling.connect().block(PATIENCE);
    assertThat(out.receive().materialize().blockLast(PATIENCE).getThrowable())
        .isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void theContextOfAServerAndOfAReceiverPassesUpstream() {
    CompletableFuture<String> seen = new CompletableFuture<>();
    listening
        .start(_ -> Mono.deferContextual(c -> Mono.fromRunnable(() -> seen.complete(c.get("k")))))
        .contextWrite(c -> c.put("k", "server"))
        .block(PATIENCE);
    calling.connect().block(PATIENCE);
    assertThat(seen).succeedsWithin(PATIENCE).isEqualTo("server");

    Flux<Message> source = Flux.deferContextual(c -> Flux.error(new Exception(c.<String>get("k"))));
    var pacer = new DemandPacer(SMALL, Runnable::run, _ -> {});
    Flux<?> frames = new InboundFrames(source, pacer, () -> {}, () -> {});
    assertThat(
            frames.contextWrite(c -> c.put("k", "reader")).materialize().blockLast().getThrowable())
        .hasMessage("reader");
  }

  @Test
  void whatWasSentBeforeADisposeStillArrives() {
    AtomicInteger arrived = new AtomicInteger();
    serve(SocketAcceptor.forFireAndForget(_ -> Mono.fromRunnable(arrived::incrementAndGet)));
    RSocket socket = connect();
    numbered(2000, 1000).concatMap(socket::fireAndForget).blockLast(PATIENCE);
    socket.dispose();
    await().atMost(PATIENCE).until(() -> arrived.get() == 2000);
    await().atMost(PATIENCE).until(() -> server.counters().get("connections.open") == 0);
  }

  @Test
  void aDisposedServerEndsItsRequestsAndFreesItsName() {
    Closeable first = serve(SocketAcceptor.forRequestResponse(_ -> Mono.never()));
    assertThatThrownBy(() -> serve(SocketAcceptor.with(new RSocket() {})))
        .hasMessageContaining("already listens");
    CompletableFuture<Payload> pending = connect().requestResponse(payload(1, 4)).toFuture();
    first.dispose();
    first.onClose().block(PATIENCE);

    assertThatThrownBy(pending::join).hasCauseInstanceOf(ClosedChannelException.class);
    assertThatThrownBy(this::connect).isInstanceOf(ConnectionRefusedException.class);
    Closeable second = serve(SocketAcceptor.forRequestResponse(Mono::just));
    assertThat(number(connect().requestResponse(payload(7, 4)).block(PATIENCE))).isEqualTo(7);
    server.close();
    second.onClose().block(PATIENCE);
  }

  @Test
  void aRejectedSetupTellsTheCallerWhy() {
    serve((_, _) -> Mono.error(new IllegalStateException("not today")));
    assertThatThrownBy(() -> connect().requestResponse(payload(1, 4)).block(PATIENCE))
        .isInstanceOf(RejectedSetupException.class)
        .hasMessageContaining("not today");
  }

  @Test
  @Tag("full")
  void aStreamOnADrainingServerOutlastsAFailedMove() {
    Sinks.Many<Payload> slow = Sinks.many().unicast().onBackpressureBuffer();
    serve(SocketAcceptor.forRequestStream(_ -> slow.asFlux()));
    try (Node impatient = Node.open(NodeConfig.defaults().with("peer.timeout", "1s"))) {
      RSocket socket =
          RSocketConnector.connectWith(atFixedAddress(impatient)).retry(20).block(PATIENCE);
      var old = socket.requestStream(payload(0, 4)).count().toFuture();
      await().atMost(PATIENCE).until(() -> slow.currentSubscriberCount() == 1);
      server.drain("test").subscribe();
      await().atMost(PATIENCE).until(() -> server.counters().get("connections.refused") > 0);

      assertThatThrownBy(() -> socket.requestStream(payload(0, 4)).blockLast(PATIENCE))
          .hasMessageContaining("none could be reached");

      slow.tryEmitNext(payload(0, 4)).orThrow();
      slow.tryEmitComplete().orThrow();
      assertThat(old).succeedsWithin(PATIENCE).isEqualTo(1L);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aResumableStreamSurvivesTheEndOfItsConnection(boolean fixed) {
    RSocketServer.create(SocketAcceptor.forRequestStream(_ -> numbered(1000, 8)))
        .resume(new Resume())
        .bindNow(listening);
    AtomicReference<DuplexConnection> current = new AtomicReference<>();
    RSocket socket =
        RSocketConnector.create()
            .resume(new Resume().retry(Retry.fixedDelay(100, Duration.ofMillis(10))))
            .connect(
                () -> (fixed ? atFixedAddress(client) : calling).connect().doOnNext(current::set))
            .block(PATIENCE);
    DuplexConnection first = current.get();
    assertNumbered(
        socket
            .requestStream(payload(0, 4))
            .limitRate(100)
            .doOnNext(
                next -> {
                  if (number(next) == 500) {
                    first.dispose();
                  }
                }),
        1000);
    assertThat(current.get()).isNotSameAs(first);
    socket.dispose();
  }

  private Closeable serve(SocketAcceptor acceptor) {
    return RSocketServer.create(acceptor).bindNow(listening.with(SMALL));
  }

  private Nm4jClientTransport atFixedAddress(Node caller) {
    return Nm4jClientTransport.create(caller, "nm4j://localhost:" + port + "/test");
  }

  private RSocket connect() {
    return RSocketConnector.connectWith(calling.with(SMALL)).block(PATIENCE);
  }

  private static void assertNumbered(Flux<Payload> payloads, long count) {
    assertThat(
            payloads
                .index((i, next) -> i == number(next))
                .filter(same -> same)
                .count()
                .block(PATIENCE))
        .isEqualTo(count);
  }

  private static Flux<Payload> numbered(int count, int size) {
    return Flux.range(0, count).map(i -> payload(i, size));
  }

  private static Payload payload(int number, int size) {
    return DefaultPayload.create(ByteBuffer.allocate(size).putInt(0, number));
  }

  private static int number(Payload payload) {
    return payload.data().getInt(0);
  }
}
