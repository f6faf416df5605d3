package io.nm4j.integration.contract;

import static io.nm4j.integration.contract.Cluster.await;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nm4j.GateClosedException;
import io.nm4j.Node;
import io.nm4j.RegisteredBuffer;
import io.nm4j.RemoteWindow;
import io.nm4j.Window;
import io.nm4j.integration.contract.Cluster.Pair;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One-sided operations. */
public interface WindowContract extends Contract {
  @Test
  default void putAndGetMoveEverySizeFromAnyMemory() {
    Pair pair = cluster().unconnectedPair();
    int room = 600_000;
    try (RegisteredBuffer owned = pair.b().allocate(room);
        RegisteredBuffer local = pair.a().allocate(room)) {
      RemoteWindow window = pair.toB().window(owned.exposeWritable().handle());
      for (int size : new int[] {0, 1, 9, 16_384, 16_385, 300_001}) {
        byte[] bytes = Payloads.of(size, size);
        await(window.put(3, bytes));
        assertThat(owned.segment().asSlice(3, size).toArray(JAVA_BYTE)).isEqualTo(bytes);

        MemorySegment slice = local.segment().asSlice(5, size);
        await(window.get(3, slice).then(window.put(room - size, slice)));
        assertThat(await(window.get(room - size, size))).isEqualTo(bytes);
      }
      String unused = driver().equals("ibverbs") ? "access.served" : "access.rdma";
      assertThat(pair.toB().counters()).containsEntry(unused, 0L);
    }
  }

  @Test
  default void compareAndSwapStoresOnlyOverTheExpectedValue() {
    Pair pair = cluster().pair();
    try (RegisteredBuffer owned = pair.b().allocate(16)) {
      RemoteWindow window = pair.toB().window(owned.exposeWritable().handle());

      assertThat(await(window.compareAndSwap(8, 0, Long.MIN_VALUE + 5))).isZero();
      assertThat(await(window.compareAndSwap(8, 0, 9))).isEqualTo(Long.MIN_VALUE + 5);
      assertThat(await(window.fetchAndAdd(8, -6))).isEqualTo(Long.MIN_VALUE + 5);
      assertThat(owned.segment().toArray(JAVA_LONG)).containsExactly(0, Long.MAX_VALUE);
    }
  }

  @Test
  default void aRefusedAccessFailsAloneAndMessagesKeepFlowing() {
    Pair pair = cluster().pair();
    try (RegisteredBuffer owned = pair.b().allocate(64)) {
      Window closed = owned.exposeWritable();
      RemoteWindow writable = pair.toB().window(closed.handle());
      RemoteWindow readOnly = pair.toB().window(owned.exposeReadOnly().handle());

      assertRefused(pair, writable.put(60, new byte[5]), IndexOutOfBoundsException.class);
      assertRefused(
          pair, writable.put(Long.MAX_VALUE, new byte[5]), IndexOutOfBoundsException.class);
      assertRefused(pair, writable.get(-1, 1), IndexOutOfBoundsException.class);
      assertRefused(pair, writable.fetchAndAdd(64, 1), IndexOutOfBoundsException.class);
      assertRefused(pair, writable.fetchAndAdd(4, 1), IllegalArgumentException.class);
      assertRefused(pair, readOnly.put(0, new byte[] {1}), UnsupportedOperationException.class);
      assertRefused(pair, readOnly.fetchAndAdd(0, 1), UnsupportedOperationException.class);
      closed.close();
      assertRefused(pair, writable.put(0, new byte[] {1}), IllegalStateException.class);
      assertThat(await(readOnly.get(0, 64))).containsOnly(0);
    }
  }

  @Test
  default void noWriteLandsOnceAWindowIsRevokedUnderLoad() {
    Pair pair = cluster().pair();
    try (RegisteredBuffer owned = pair.b().allocate(8)) {
      Window window = owned.exposeWritable();
      RemoteWindow remote = pair.toB().window(window.handle());
      var added =
          Flux.range(0, 16)
              .flatMap(
                  _ ->
                      remote
                          .fetchAndAdd(0, 1)
                          .repeat()
                          .onErrorComplete(IllegalStateException.class))
              .count()
              .toFuture();
      Cluster.awaitThat("some additions", () -> owned.segment().get(JAVA_LONG, 0) > 50);

      await(window.revoke());

      long atRevocation = owned.segment().get(JAVA_LONG, 0);
      assertThat(added.join()).isEqualTo(atRevocation).isEqualTo(owned.segment().get(JAVA_LONG, 0));
      assertRefused(pair, remote.get(0, 8), IllegalStateException.class);
    }
  }

  @Test
  default void accessesEndWithTheirGate() {
    Pair pair = cluster().pair();
    try (RegisteredBuffer owned = pair.b().allocate(1 << 20);
        RegisteredBuffer local = pair.a().allocate(1 << 20)) {
      RemoteWindow window = pair.toB().window(owned.exposeReadOnly().handle());
      var reading = window.get(0, local.segment()).repeat().then().toFuture();
      Cluster.awaitThat(
          "some reads",
          () ->
              pair.toB().counters().get("access.rdma") + pair.toB().counters().get("access.served")
                  > 4);

      pair.toB().close();

      assertThatThrownBy(reading::join).hasCauseInstanceOf(GateClosedException.class);
      await(local.onIdle());
    }
  }

  @Test
  default void threePeersAndTheOwnerAddToOneCounterExactly() {
    Node owner = cluster().node("spin=0");
    List<Node> adders =
        Stream.concat(Stream.generate(() -> cluster().node("spin=0")).limit(3), Stream.of(owner))
            .toList();

    addAndCheck(owner, adders, cluster().scaled(1000));
  }

  /** Each node adds 1 that many times. They join one after another, while the earlier ones add. */
  static void addAndCheck(Node owner, List<Node> adders, int times) {
    try (RegisteredBuffer counter = owner.allocate(8)) {
      byte[] handle = counter.exposeWritable().handle();
      Flux<Long> seen =
          Flux.fromIterable(adders)
              .map(node -> node.gate(owner.url()).window(handle))
              .concatMap(window -> window.get(0, 8).thenReturn(window))
              .flatMap(window -> Flux.range(0, times).flatMap(_ -> window.fetchAndAdd(0, 1), 8));

      long total = (long) adders.size() * times;
      assertThat(await(seen.distinct().count())).isEqualTo(total);
      assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(total);
    }
  }

  private static void assertRefused(Pair pair, Mono<?> access, Class<?> error) {
    assertThatThrownBy(() -> await(access)).isExactlyInstanceOf(error);
    await(pair.toB().send(TAG, new byte[] {42}));
    assertThat(await(pair.toA().receiveOne(TAG)).bytes()).containsExactly(42);
  }
}
