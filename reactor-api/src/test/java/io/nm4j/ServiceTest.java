package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.eventually;
import static io.nm4j.Pair.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.spi.TagSpaces;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class ServiceTest {
  /** Both ends of one connection from a to b. */
  private record Ends(Connection caller, Connection service) {
    static Ends of(Pair pair) {
      CompletableFuture<Connection> accepted = pair.b.listen("one").next().toFuture();
      return new Ends(connect(pair, "one"), accepted.join());
    }
  }

  static Connection connect(Pair pair, String service) {
    return pair.a.connect(pair.b.url(), service).block(PATIENCE);
  }

  static Disposable echo(Node node) {
    return node.listen("echo")
        .subscribe(
            c ->
                c.send(c.inbound().map(Message::bytes))
                    .then(Mono.defer(c::closeOutbound))
                    .onErrorComplete()
                    .subscribe());
  }

  static void awaitNothingLeft(Node... nodes) {
    for (Node node : nodes) {
      eventually(() -> node.counters().get("connections.open") == 0);
      eventually(() -> node.counters().get("messages.waiting") == 0);
    }
  }

  private static Flux<byte[]> numbers(int count) {
    return Flux.range(0, count).map(Pair::number);
  }

  private static List<Long> upTo(int count) {
    return LongStream.range(0, count).boxed().toList();
  }

  @Test
  void messagesOfEverySizeComeBackInOrderAndBothHalfClosesEndTheConnection() {
    try (Pair pair = new Pair()) {
      echo(pair.b);
      Connection connection = connect(pair, "echo");
      List<byte[]> sent =
          Flux.just(0, 1, 16_384, 16_385, 7, 1 << 20, 0, 64)
              .map(size -> bytes(size, size))
              .collectList()
              .block();
      connection.send(Flux.fromIterable(sent)).subscribe();
      connection.closeOutbound();

      assertThat(connection.inbound().map(Message::bytes).collectList().block(PATIENCE))
          .containsExactlyElementsOf(sent);
      connection.onClose().block(PATIENCE);
      assertThat(connection.gate()).isSameAs(pair.toB);
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  void aNodeCanCallItsOwnService() {
    try (Node node = Node.open()) {
      echo(node);
      try (Connection connection = node.connect(node.url(), "echo").block(PATIENCE)) {
        connection.send(number(7)).block(PATIENCE);
        assertThat(number(connection.inbound().blockFirst(PATIENCE))).isEqualTo(7);
      }
      awaitNothingLeft(node);
    }
  }

  @Test
  void aHalfClosedConnectionStillReceives() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      ends.caller.send(numbers(3)).block(PATIENCE);
      ends.caller.closeOutbound().block(PATIENCE);
      assertThatThrownBy(() -> ends.caller.send(number(9)).block(PATIENCE))
          .isInstanceOf(GateClosedException.class)
          .hasMessageContaining("closeOutbound");
      pair.toB.flush().block(PATIENCE);

      StepVerifier.create(ends.service.inbound().map(Pair::number), 2)
          .expectNext(0L, 1L)
          .thenRequest(1)
          .expectNext(2L)
          .expectComplete()
          .verify(PATIENCE);
      ends.service.send(number(5)).block(PATIENCE);
      assertThat(number(ends.caller.inbound().blockFirst(PATIENCE))).isEqualTo(5);
    }
  }

  @Test
  void whatArrivedBeforeACloseCanBeReadLaterButHoldsNothingInTheGate() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      ends.caller.send(numbers(100)).block(PATIENCE);
      ends.service.send(numbers(100)).block(PATIENCE);
      ends.caller.close();
      ends.service.onClose().block(PATIENCE);
      awaitNothingLeft(pair.a, pair.b);

      assertThat(ends.caller.inbound().count().block(PATIENCE)).isZero();
      Flux<Long> unread = ends.service.inbound().map(Pair::number);
      assertThat(unread.take(40).concatWith(unread.limitRate(7)).collectList().block(PATIENCE))
          .isEqualTo(upTo(100));
    }
  }

  @Test
  void aReaderWithoutDemandCarriesOnAcrossTheClose() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      ends.caller.send(numbers(4)).block(PATIENCE);
      StepVerifier.create(ends.service.inbound().map(Pair::number), 1)
          .expectNext(0L)
          .then(() -> Thread.startVirtualThread(ends.caller::close))
          .then(() -> ends.service.onClose().block(PATIENCE))
          .thenRequest(3)
          .expectNext(1L, 2L, 3L)
          .expectComplete()
          .verify(PATIENCE);
    }
  }

  @Test
  void aCloseFailsThePendingSendsOfBothSides() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      List<CompletableFuture<Void>> pending =
          List.of(
              ends.caller.send(new byte[1 << 20]).toFuture(),
              ends.caller.send(number(1)).toFuture(),
              ends.service.send(Flux.just(new byte[1000]).repeat()).toFuture());
      eventually(() -> pair.toA.counters().get("credit.stalls") > 0);
      ends.caller.close();

      for (CompletableFuture<Void> send : pending) {
        assertThatThrownBy(send::join).hasCauseInstanceOf(GateClosedException.class);
      }
      assertThatThrownBy(() -> ends.service.send(number(1)).block(PATIENCE))
          .isInstanceOf(GateClosedException.class);
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  void anUnknownServiceIsRefusedByName() {
    try (Pair pair = new Pair()) {
      assertThatThrownBy(() -> connect(pair, "orders"))
          .isInstanceOf(ConnectionRefusedException.class)
          .hasMessageContainingAll("\"orders\"", "nobody listens");
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  void aFullBacklogIsRefusedByNameAndDemandMakesRoom() {
    try (Pair pair = new Pair("service.backlog", "2")) {
      AtomicReference<CompletableFuture<Message>> firstMessage = new AtomicReference<>();
      StepVerifier.create(pair.b.listen("slow"), 0)
          .then(
              () -> {
                try (Connection first = connect(pair, "slow")) {
                  first.send(number(1)).block(PATIENCE);
                }
                connect(pair, "slow");
                assertThatThrownBy(() -> connect(pair, "slow"))
                    .isInstanceOf(ConnectionRefusedException.class)
                    .hasMessageContainingAll("\"slow\"", "service.backlog");
              })
          .thenRequest(1)
          .assertNext(first -> firstMessage.set(first.inbound().next().toFuture()))
          .then(() -> connect(pair, "slow").send(number(3)).block(PATIENCE))
          .thenCancel()
          .verify(PATIENCE);
      assertThat(number(firstMessage.get().join())).isEqualTo(1);
      // The cancel closed the two that were waiting.
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  void aNameHasOneListenerAtATime() {
    try (Pair pair = new Pair()) {
      Disposable first = echo(pair.b);
      StepVerifier.create(pair.b.listen("echo"))
          .expectErrorMessage("this node already listens for service \"echo\"")
          .verify(PATIENCE);
      first.dispose();
      echo(pair.b);
      assertThat(connect(pair, "echo").service()).isEqualTo("echo");
      assertThatThrownBy(() -> pair.b.listen("")).isInstanceOf(IllegalArgumentException.class);
      assertThatThrownBy(() -> connect(pair, "é".repeat(128))).hasMessageContaining("256");
    }
  }

  @Test
  void cancelledCallsLeaveNothingOpen() {
    try (Pair pair = new Pair()) {
      pair.b.listen("greeter").subscribe(c -> c.send(number(1)).onErrorComplete().subscribe());
      connect(pair, "greeter").close();
      // From a callback, so that each cancel comes after its call has left and before any answer.
      pair.a
          .connect(pair.b.url(), "greeter")
          .doOnNext(
              first -> {
                for (int i = 0; i < 200; i++) {
                  Disposable call =
                      pair.a.connect(pair.b.url(), i % 2 == 0 ? "greeter" : "nobody").subscribe();
                  pair.a.engine().loop().execute(() -> pair.a.engine().loop().defer(call::dispose));
                }
                first.close();
              })
          .block(PATIENCE);
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  void connectionsAreOutOfReachOfTagPatterns() {
    try (Pair pair = new Pair()) {
      CompletableFuture<Message> any = pair.b.receiveOne(TagPattern.ANY).toFuture();
      Ends ends = Ends.of(pair);
      ends.caller.send(number(1)).then(pair.toB.send(2, number(2))).block(PATIENCE);
      assertThat(number(any.join())).isEqualTo(2);
    }
  }

  @Test
  void closingANodeEndsItsServicesAndCompletesThePeersStreams() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      CompletableFuture<Long> served = pair.b.listen("other").count().toFuture();
      ends.service.send(numbers(5)).block(PATIENCE);
      pair.b.close();

      assertThat(served.join()).isZero();
      assertThat(pair.b.listen("late").count().block(PATIENCE)).isZero();
      ends.caller.onClose().block(PATIENCE);
      assertThat(ends.caller.inbound().map(Pair::number).collectList().block(PATIENCE))
          .isEqualTo(upTo(5));
      assertThat(ends.service.inbound().count().block(PATIENCE)).isZero();
      ends.service.close();
      assertThatThrownBy(() -> pair.b.connect(pair.a.url(), "x").block(PATIENCE))
          .isInstanceOf(GateClosedException.class);
    }
  }

  @Test
  void aLostPeerFailsItsConnectionsAfterWhatArrived() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      ends.service.send(numbers(2)).then(pair.toA.flush()).block(PATIENCE);
      CompletableFuture<Void> pending = ends.caller.send(new byte[1 << 20]).toFuture();
      pair.b.engine().loop().submit(() -> pair.b.engine().abort(new Error("killed")));

      assertThatThrownBy(pending::join).hasCauseInstanceOf(PeerLostException.class);
      StepVerifier.create(ends.caller.onClose())
          .expectError(PeerLostException.class)
          .verify(PATIENCE);
      StepVerifier.create(ends.caller.inbound().map(Pair::number))
          .expectNext(0L, 1L)
          .expectError(PeerLostException.class)
          .verify(PATIENCE);
      assertThatThrownBy(() -> pair.b.onClose().block(PATIENCE)).hasMessageContaining("killed");
    }
  }

  @Test
  void aCloseThatAPausedPeerCannotConfirmThrowsInTime() {
    CountDownLatch resume = new CountDownLatch(1);
    try (Pair pair = new Pair("peer.timeout", "2s")) {
      Ends ends = Ends.of(pair);
      ends.service.inbound().subscribe(_ -> awaitQuietly(resume));
      ends.caller.send(number(1)).block(PATIENCE);
      try {
        assertThatThrownBy(ends.caller::close)
            .isInstanceOf(PeerLostException.class)
            .hasMessageContaining("unconfirmed");
      } finally {
        resume.countDown();
      }
      awaitNothingLeft(pair.a, pair.b);
    }
  }

  @Test
  void noticesGetThroughAGateAtItsSendLimit() {
    try (Pair pair = new Pair("send.limit", "1")) {
      Ends ends = Ends.of(pair);
      eventually(() -> pair.toB.flush().thenReturn(true).onErrorReturn(false).block(PATIENCE));
      CompletableFuture<Void> large = ends.caller.send(new byte[1 << 20]).toFuture();
      ends.caller.closeOutbound();
      CompletableFuture<Connection> second = pair.a.connect(pair.b.url(), "nobody").toFuture();

      assertThat(ends.service.inbound().count().block(PATIENCE)).isEqualTo(1);
      large.join();
      assertThatThrownBy(second::join).hasCauseInstanceOf(ConnectionRefusedException.class);
    }
  }

  @Test
  void aMalformedNoticeEndsItsGate() {
    try (Pair pair = new Pair()) {
      Ends ends = Ends.of(pair);
      CompletionMono.send(pair.toB, TagSpaces.LAST, 0, false, new byte[3]).block(PATIENCE);
      assertThatThrownBy(() -> ends.service.onClose().block(PATIENCE))
          .isInstanceOf(PeerLostException.class)
          .hasMessageContaining("notice");
      pair.toB.onClose().onErrorComplete().block(PATIENCE);
    }
  }

  private static void awaitQuietly(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
