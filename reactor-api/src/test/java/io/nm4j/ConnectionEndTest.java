package io.nm4j;

import static io.nm4j.Pair.PATIENCE;
import static io.nm4j.Pair.bytes;
import static io.nm4j.Pair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.core.setting.EngineSettings;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** What each side of a connection sees when it ends, and the ways to carry data until then. */
class ConnectionEndTest {
  private static final byte[] LARGE = bytes(64 << 10, 1);

  private record Ends(Connection caller, Connection service) {
    static Ends of(Pair pair) {
      CompletableFuture<Connection> accepted = pair.b.listen("one").next().toFuture();
      return new Ends(ServiceTest.connect(pair, "one"), accepted.join());
    }
  }

  @OnEveryDriver
  void aLargeSendCompletesThoughItsReaderClosesTheConnectionFromTheCallback(String driver) {
    try (Pair pair = Pair.over(driver)) {
      pair.b.listen("upload").subscribe(c -> c.inbound().next().subscribe(_ -> c.close()));
      for (int i = 0; i < 20; i++) {
        try (Connection connection = ServiceTest.connect(pair, "upload")) {
          StepVerifier.create(connection.send(LARGE)).expectComplete().verify(PATIENCE);
        }
      }
    }
  }

  @OnEveryDriver
  void aLargeSendCompletesThoughItsReaderClosesTheGateOrNodeFromTheCallback(String driver) {
    for (boolean wholeNode : new boolean[] {false, true}) {
      try (Pair pair = Pair.over(driver)) {
        Runnable close = wholeNode ? pair.b::close : pair.toA::close;
        pair.b.receiveOne(1).subscribe(_ -> close.run());
        StepVerifier.create(pair.toB.send(1, LARGE)).expectComplete().verify(PATIENCE);
      }
    }
  }

  @OnEveryDriver
  void noLevelOutlivesItsGate(String driver) {
    try (Pair pair = Pair.over(driver)) {
      Ends ends = Ends.of(pair);
      ends.service.send(LARGE).onErrorComplete().subscribe();
      eventually(() -> pair.a.counters().get("messages.waiting") == 1);
      pair.toB.close();
      for (Node node : List.of(pair.a, pair.b)) {
        eventually(() -> node.counters().get("gates") == 0);
        assertThat(node.counters())
            .containsEntry("connections.open", 0L)
            .containsEntry("sends.pending", 0L)
            .containsEntry("messages.waiting", 0L);
      }
    }
  }

  @OnEveryDriver
  void anAbortFollowsTheCompletedSendsAndSparesTheGate(String driver) {
    try (Pair pair = Pair.over(driver)) {
      Ends ends = Ends.of(pair);
      ends.service.send(Pair.number(7)).block(PATIENCE);
      ends.service.abort("disk %s {}\nfull");

      StepVerifier.create(ends.caller.inbound().map(Pair::number))
          .expectNext(7L)
          .expectErrorSatisfies(
              error ->
                  assertThat(error)
                      .isInstanceOf(ConnectionAbortedException.class)
                      .hasMessageEndingWith("disk %s {}\\u000afull"))
          .verify(PATIENCE);
      for (Connection end : List.of(ends.caller, ends.service)) {
        assertThatThrownBy(() -> end.onClose().block(PATIENCE))
            .isInstanceOf(ConnectionAbortedException.class);
      }
      ServiceTest.awaitNothingLeft(pair.a, pair.b);
      pair.toB.send(1, Pair.number(8)).block(PATIENCE);
      assertThat(Pair.number(pair.toA.receiveOne(1).block(PATIENCE))).isEqualTo(8);
    }
  }

  @OnEveryDriver
  void abortsReachThePeerThoughTheSameCallbackClosesTheGate(String driver) {
    try (Pair pair = Pair.over(driver)) {
      List<Ends> all = List.of(Ends.of(pair), Ends.of(pair), Ends.of(pair));
      pair.b
          .receiveOne(1)
          .subscribe(
              message -> {
                all.forEach(ends -> ends.service.abort("stopping"));
                message.source().close();
              });
      pair.toB.send(1, new byte[1]).block(PATIENCE);
      for (Ends ends : all) {
        StepVerifier.create(ends.caller.inbound())
            .expectError(ConnectionAbortedException.class)
            .verify(PATIENCE);
      }
    }
  }

  @OnEveryDriver
  void anOlderPeerSeesAnAbortAsALostGate(String driver) {
    NodeConfig config = NodeConfig.defaults().with("drivers", driver).with("ib.device", "soft");
    try (Node current = Node.open(config);
        Node older = Node.open(config.resolve().with(EngineSettings.FEATURES, "0"))) {
      CompletableFuture<Connection> accepted = current.listen("one").next().toFuture();
      Ends ends = new Ends(older.connect(current.url(), "one").block(PATIENCE), accepted.join());
      ends.service.send(Pair.number(7)).block(PATIENCE);
      ends.service.abort("disk full");
      StepVerifier.create(ends.caller.inbound().map(Pair::number))
          .expectNext(7L)
          .expectError(PeerLostException.class)
          .verify(PATIENCE);
    }
  }

  @OnEveryDriver
  void aConnectionCarriesValuesBuffersAndSegments(String driver) {
    try (Pair pair = Pair.over(driver);
        RegisteredBuffer from = pair.a.allocate(LARGE.length);
        RegisteredBuffer to = pair.b.allocate(LARGE.length)) {
      Ends ends = Ends.of(pair);
      assertThat(ends.service.poll().block(PATIENCE)).isNull();
      ends.caller.send(Flux.just(1L, 2L), Pair.LONGS).block(PATIENCE);
      ends.caller.send(ByteBuffer.wrap(Pair.number(3))).block(PATIENCE);
      MemorySegment four = MemorySegment.ofArray(Pair.number(4));
      ends.caller.sendGathered(four.asSlice(0, 3), four.asSlice(3)).block(PATIENCE);
      from.segment().copyFrom(MemorySegment.ofArray(LARGE));
      ends.caller.send(from.segment()).then(Mono.defer(ends.caller::closeOutbound)).subscribe();

      assertThat(ends.service.receive(in -> in.getLong(0)).take(2).collectList().block(PATIENCE))
          .containsExactly(1L, 2L);
      assertThat(Pair.number(ends.service.receiveOne(PATIENCE).block())).isEqualTo(3);
      assertThat(Pair.number(ends.service.receiveOne().block(PATIENCE))).isEqualTo(4);
      assertThat(ends.service.receiveInto(to.segment()).block(PATIENCE)).isEqualTo(LARGE.length);
      assertThat(to.segment().mismatch(from.segment())).isEqualTo(-1);
      assertThatThrownBy(() -> ends.service.receiveOne().block(PATIENCE))
          .isInstanceOf(GateClosedException.class);
    }
  }
}
